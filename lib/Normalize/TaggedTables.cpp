// No lookup finds a shared or a local array. So a pointer that is kept in one
// of the function's own tables says in its top bits which variable it came
// from.
#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"
#include "Normalize/SharedTables.h"
#include "Normalize/Slots.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// Tag 0 is for a pointer into anything else.
constexpr unsigned TagShift = 58, MostVariables = 31, MostSteps = 512;

Value *stripSteps(Value *V) {
  while (isa<GEPOperator, AddrSpaceCastOperator>(V) && !hasAddressInIndex(V))
    V = cast<User>(V)->getOperand(0);
  Value *Root = rootBehind(*V);
  return Root ? stripSteps(Root) : V;
}

bool isVariable(Value *V) {
  auto *Local = dyn_cast<AllocaInst>(V);
  return Local ? Local->isStaticAlloca() : isa<GlobalVariable>(V);
}

class Tagger {
public:
  explicit Tagger(Function &F) : F(F), B(F.getContext()) {}
  /// False if a pointer in it may be read or written as anything else.
  bool addTable(const SlotUses &Uses);
  bool run();

private:
  bool findVariables();
  Value *tagOf(Value *Pointer);
  void untag(LoadInst &Load);

  Function &F;
  IRBuilder<> B;
  SetVector<Instruction *> Loads, Stores;
  SetVector<Value *> Variables;
  bool HasOthers = false;
  DenseMap<Value *, Value *> Tags;
};

bool Tagger::addTable(const SlotUses &Uses) {
  auto IsPointer = [&](const SlotUse &U) {
    return isa<LoadInst, StoreInst>(U.By) &&
           getLoadStoreType(U.By) == B.getPtrTy();
  };
  SmallVector<SlotUse> All = Uses.Reads;
  append_range(All, Uses.Writes);
  SmallVector<SlotUse> Pointers(make_filter_range(All, IsPointer));
  for (const SlotUse &U : All) {
    auto *Fill = dyn_cast<MemSetInst>(U.By);
    if (!IsPointer(U) &&
        !(Fill &&
          PatternMatch::match(Fill->getValue(), PatternMatch::m_Zero())) &&
        any_of(Pointers, [&](const SlotUse &P) { return P.overlaps(U); }))
      return false;
    HasOthers |= Fill != nullptr;
  }
  // Those that are followed already need no tags.
  if (all_of(Pointers, [](const SlotUse &U) {
        return !isa<LoadInst>(U.By) || all_of(U.By->users(), [](User *By) {
          return isa<PtrToIntInst>(By) &&
                 none_of(By->users(), IsaPred<CallBase>);
        });
      }))
    return false;
  for (const SlotUse &U : Pointers)
    (isa<LoadInst>(U.By) ? Loads : Stores).insert(U.By);
  return true;
}

bool Tagger::findVariables() {
  SetVector<Value *> Seen;
  for (Instruction *Store : Stores)
    Seen.insert(stripSteps(Store->getOperand(0)));
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Value *V = Seen[Next];
    if (Next == MostSteps)
      return false;
    if (isa<PHINode, SelectInst>(V))
      for (Value *Incoming :
           drop_begin(cast<User>(V)->operand_values(), isa<SelectInst>(V)))
        Seen.insert(stripSteps(Incoming));
    else if (isVariable(V))
      Variables.insert(V);
    else if (hasAddressInIndex(V) ||
             Operator::getOpcode(V) == Instruction::IntToPtr)
      return false;
    else
      HasOthers |= !Loads.contains(dyn_cast<LoadInst>(V));
  }
  return !Variables.empty() && Variables.size() <= MostVariables;
}

Value *Tagger::tagOf(Value *Pointer) {
  Value *V = stripSteps(Pointer);
  if (Value *Known = Tags.lookup(V))
    return Known;
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Value *IfTrue = tagOf(Select->getTrueValue()),
          *IfFalse = tagOf(Select->getFalseValue());
    return Tags[V] = IRBuilder<>(Select).CreateSelect(Select->getCondition(),
                                                      IfTrue, IfFalse);
  }
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi)
    return B.getInt64(0);
  PHINode *Tag = IRBuilder<>(Phi).CreatePHI(B.getInt64Ty(), 2);
  Tags[V] = Tag;
  for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks()))
    Tag->addIncoming(tagOf(Incoming), Block);
  return Tag;
}

void Tagger::untag(LoadInst &Load) {
  SmallVector<Use *> Uses(make_pointer_range(Load.uses()));
  B.SetInsertPoint(Load.getNextNode());
  B.SetCurrentDebugLocation(Load.getDebugLoc());
  Value *Bits = B.CreatePtrToInt(&Load, B.getInt64Ty());
  // It rounds, as a pointer may lie below null.
  Value *Tag = B.CreateLShr(
      B.CreateAdd(Bits, B.getInt64(uint64_t(1) << (TagShift - 1))), TagShift);
  Value *Address = B.CreateSub(Bits, B.CreateShl(Tag, TagShift));
  Value *Result = HasOthers ? &Load : nullptr;
  for (auto [Index, Variable] : enumerate(Variables)) {
    Value *Own = pointerInto(Variable, Address, Load.getType(), B);
    Result = Result ? B.CreateSelect(B.CreateICmpEQ(Tag, B.getInt64(Index + 1)),
                                     Own, Result)
                    : Own;
  }
  for (Use *U : Uses)
    U->set(Result);
  Tags[stripSteps(Result)] =
      Variables.size() == 1 && !HasOthers ? B.getInt64(1) : Tag;
}

bool Tagger::run() {
  if (Loads.empty() || !findVariables())
    return false;
  for (auto [Index, Variable] : enumerate(Variables)) {
    Tags[Variable] = B.getInt64(Index + 1);
    // Inlining may have put it after a load.
    if (auto *Local = dyn_cast<AllocaInst>(Variable))
      Local->moveBefore(F.getEntryBlock().begin());
  }
  for (Instruction *Load : Loads)
    untag(*cast<LoadInst>(Load));
  for (Instruction *Store : Stores) {
    Value *Tag = tagOf(Store->getOperand(0));
    B.SetInsertPoint(Store);
    Store->setOperand(
        0, B.CreateIntToPtr(B.CreateAdd(B.CreatePtrToInt(Store->getOperand(0),
                                                         B.getInt64Ty()),
                                        B.CreateShl(Tag, TagShift)),
                            B.getPtrTy()));
    markAsStaying(*Store);
  }
  return true;
}

bool holdsPointers(Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointers);
}

/// Those that nothing but \p F can touch while it runs.
SetVector<GlobalVariable *> sharedTablesOf(Function &F) {
  SetVector<GlobalVariable *> Tables;
  SmallPtrSet<Value *, 16> Seen;
  for (Instruction &I : instructions(F)) {
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm())
      if (Function *Callee = Call->getCalledFunction();
          !Callee ||
          !(Callee->isIntrinsic() || Callee->getName().starts_with("__nv")))
        return {};
    for (Value *Operand : I.operands())
      if (isa<GlobalVariable, ConstantExpr>(Operand) &&
          Seen.insert(Operand).second)
        for (GlobalVariable *Named :
             variablesIn(*cast<Constant>(Operand), true))
          if (Named->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
              !Named->isDeclaration() && holdsPointers(Named->getValueType()))
            Tables.insert(Named);
  }
  return Tables;
}

} // namespace

bool tagTables(Function &F) {
  SmallVector<Value *> Tables;
  for (Instruction &I : F.getEntryBlock())
    if (isa<AllocaInst>(I))
      Tables.push_back(&I);
  bool Changed = false;
  if (F.getCallingConv() == CallingConv::PTX_Kernel)
    for (GlobalVariable *Table : sharedTablesOf(F)) {
      Changed |= convertUsersOfConstantsToInstructions(Table, &F);
      Tables.push_back(Table);
    }
  for (Value *Table : Tables)
    if (std::optional<SlotUses> Uses = usesOf(*Table, F))
      if (Tagger One(F); One.addTable(*Uses))
        Changed |= One.run();
  return Changed;
}

} // namespace gpubounds
