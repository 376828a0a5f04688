#include "Normalize/SharedTables.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds {

SmallSetVector<GlobalVariable *, 4> variablesIn(Constant &Root,
                                                bool FollowsInitialisers) {
  SmallSetVector<GlobalVariable *, 4> Found;
  SmallSetVector<Constant *, 8> Seen;
  Seen.insert(&Root);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Constant *C = Seen[Next];
    auto *Global = dyn_cast<GlobalVariable>(C);
    if (Global)
      Found.insert(Global);
    if (Global ? FollowsInitialisers : isa<ConstantExpr, ConstantAggregate>(C))
      for (Value *Operand : C->operands())
        Seen.insert(cast<Constant>(Operand));
  }
  return Found;
}

static bool isSharedTable(GlobalVariable &Global) {
  return Global.hasPrivateLinkage() && Global.isConstant() &&
         Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_GENERIC &&
         any_of(variablesIn(Global, true), [](GlobalVariable *Named) {
           return Named->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
         });
}

/// One store for each scalar, so that each pointer can be followed.
static void storeParts(Constant &Whole, AllocaInst &Into, IRBuilder<> &B) {
  const DataLayout &DL = Into.getDataLayout();
  SmallVector<std::pair<Constant *, uint64_t>> Work{{&Whole, 0}};
  while (!Work.empty()) {
    auto [Part, Offset] = Work.pop_back_val();
    if (!isa<ConstantStruct, ConstantArray>(Part)) {
      B.CreateAlignedStore(Part, B.CreatePtrAdd(&Into, B.getInt64(Offset)),
                           commonAlignment(Into.getAlign(), Offset));
      continue;
    }
    for (Use &Member : Part->operands())
      Work.emplace_back(
          cast<Constant>(Member),
          Offset + DL.getIndexedOffsetInType(
                       Part->getType(),
                       {B.getInt32(0), B.getInt32(Member.getOperandNo())}));
  }
}

static GlobalVariable *firstSharedTableIn(Function &F) {
  SmallPtrSet<Constant *, 16> Seen;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands())
      if (isa<GlobalVariable, ConstantExpr>(Operand) &&
          Seen.insert(cast<Constant>(Operand)).second)
        for (GlobalVariable *Named :
             variablesIn(*cast<Constant>(Operand), false))
          if (isSharedTable(*Named))
            return Named;
  return nullptr;
}

void localiseSharedTables(Function &F) {
  // A table may name another. The bound is for one that names itself.
  constexpr unsigned MostTables = 256;
  for (unsigned I = 0; I < MostTables; ++I) {
    GlobalVariable *Table = firstSharedTableIn(F);
    if (!Table)
      return;
    convertUsersOfConstantsToInstructions(Table, &F);
    IRBuilder<> B(&F.getEntryBlock().front());
    AllocaInst *Local = B.CreateAlloca(Table->getValueType());
    Local->setAlignment(
        std::max(Local->getAlign(), Table->getAlign().valueOrOne()));
    Table->replaceUsesWithIf(Local, [&](Use &U) {
      auto *By = dyn_cast<Instruction>(U.getUser());
      return By && By->getFunction() == &F;
    });
    storeParts(*Table->getInitializer(), *Local, B);
  }
}

void removeSharedTables(Module &M) {
  SmallVector<GlobalVariable *> Tables;
  for (GlobalVariable &Global : M.globals())
    if (isSharedTable(Global))
      Tables.push_back(&Global);
  if (Tables.empty())
    return;
  for (Function &F : M)
    localiseSharedTables(F);
  for (GlobalVariable *Table : reverse(Tables)) {
    Table->removeDeadConstantUsers();
    if (Table->use_empty())
      Table->eraseFromParent();
  }
}

} // namespace gpubounds
