#include "Normalize/Rewrites.h"
#include "Normalize/Slots.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// For each load of a pointer from a local, all the values that it may give.
using Sources = MapVector<LoadInst *, SmallVector<Value *, 2>>;

void addSources(const SlotUses &Uses, Sources &Found) {
  for (const SlotUse &Read : Uses.Reads) {
    auto *Load = dyn_cast<LoadInst>(Read.By);
    if (!Load || !Load->getType()->isPointerTy() || Load->isVolatile())
      continue;
    SmallVector<Value *, 2> Stored;
    for (const SlotUse &Write : Uses.Writes)
      if (Write.overlaps(Read))
        Stored.push_back(isa<StoreInst>(Write.By) ? Write.By->getOperand(0)
                                                  : Write.By);
    if (!Stored.empty() && all_of(Stored, [&](Value *V) {
          return V->getType() == Load->getType();
        }))
      Found[Load] = std::move(Stored);
  }
}

/// The one variable or parameter that \p Load leads into, or null.
Value *soleRoot(LoadInst *Load, const Sources &Known) {
  constexpr size_t MostSteps = 512;
  SmallVector<Value *> Work{Load};
  SmallPtrSet<Value *, 16> Seen;
  Value *Root = nullptr;
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (!Seen.insert(V).second)
      continue;
    auto *GEP = dyn_cast<GEPOperator>(V);
    if (Seen.size() > MostSteps || hasAddressInIndex(V))
      return nullptr;
    if (GEP || isa<AddrSpaceCastOperator>(V))
      Work.push_back(cast<User>(V)->getOperand(0));
    else if (isa<PHINode, SelectInst>(V))
      append_range(Work, drop_begin(cast<User>(V)->operand_values(),
                                    isa<SelectInst>(V)));
    else if (const auto *It = Known.find(dyn_cast<LoadInst>(V));
             It != Known.end())
      append_range(Work, It->second);
    else if (Root || !isa<GlobalVariable, Argument>(V))
      return nullptr;
    else
      Root = V;
  }
  return Root;
}

} // namespace

bool exposeLocalPointers(Function &F) {
  Sources Known;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      if (std::optional<SlotUses> Uses = usesOf(*Local, F))
        addSources(*Uses, Known);
  SmallVector<std::tuple<LoadInst *, Value *, Value *>> Found;
  for (auto &[Load, Stored] : Known)
    if (Value *Root = soleRoot(Load, Known))
      Found.emplace_back(Load, Root,
                         all_equal(Stored) && !isa<Instruction>(Stored[0])
                             ? Stored[0]
                             : nullptr);

  for (auto [Load, Root, Exposed] : Found) {
    IRBuilder<> B(Load->getNextNode());
    B.SetCurrentDebugLocation(Load->getDebugLoc());
    Value *Address = nullptr;
    if (!Exposed) {
      Address = B.CreatePtrToInt(Load, B.getInt64Ty());
      Exposed = pointerInto(Root, Address, Load->getType(), B);
    }
    Load->replaceUsesWithIf(Exposed,
                            [&](Use &U) { return U.getUser() != Address; });
  }
  return !Found.empty();
}

} // namespace gpubounds
