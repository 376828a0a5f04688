#include "Analysis/Escapes.h"
#include "Normalize/ConstantOffsets.h"
#include "Normalize/Marks.h"
#include "Normalize/SharedTables.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpubounds {

static std::pair<Value *, std::optional<int64_t>> slotAt(Value *Pointer,
                                                         const DataLayout &DL) {
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Whole = getUnderlyingObject(Pointer, MostPointerSteps);
  if (stripConstantOffsets(Pointer, DL, Offset) != Whole)
    return {Whole, std::nullopt};
  return {Whole, Offset.getSExtValue()};
}

bool EscapedVariables::holdsOne(Slot Where) const {
  if (auto *Table = dyn_cast<GlobalVariable>(Where.first);
      Table && Table->hasInitializer() &&
      isa<ConstantAggregate, ConstantExpr, GlobalVariable>(
          Table->getInitializer()) &&
      !variablesIn(*Table->getInitializer(), false).empty())
    return true;
  auto It = Holders.find(Where.first);
  return It != Holders.end() &&
         any_of(It->second, [&](std::optional<int64_t> Offset) {
           return !Offset || !Where.second || Offset == Where.second;
         });
}

bool EscapedVariables::isVariable(Value *Pointer) const {
  SmallVector<const Value *, 2> Roots;
  getUnderlyingObjects(Pointer, Roots);
  return any_of(Roots, [&](const Value *Root) {
    auto *Load = dyn_cast<LoadInst>(const_cast<Value *>(Root));
    return Load ? holdsOne(
                      slotAt(Load->getPointerOperand(), Clean.getDataLayout()))
                : isa<GlobalVariable, AllocaInst>(Root);
  });
}

EscapedVariables::EscapedVariables(Function &Clean,
                                   const IntegerAddresses &Addresses)
    : Clean(Clean), Addresses(Addresses) {
  const DataLayout &DL = Clean.getDataLayout();
  for (Instruction &I : instructions(Clean)) {
    auto *Store = dyn_cast<StoreInst>(&I);
    auto *Copy = dyn_cast<MemTransferInst>(&I);
    if (Store && Store->getValueOperand()->getType()->isPointerTy() &&
        !staysInItsObject(I) && isVariable(Store->getValueOperand())) {
      auto [Whole, Offset] = slotAt(Store->getPointerOperand(), DL);
      Holders[Whole].push_back(Offset);
    } else if (Copy && holdsOne({slotAt(Copy->getRawSource(), DL).first,
                                 std::nullopt})) {
      Holders[slotAt(Copy->getRawDest(), DL).first].emplace_back();
    }
  }
}

bool EscapedVariables::mayBeReachedBy(Value *Pointer) const {
  auto IsVariable = [&](Value *V) { return isVariable(V); };
  if (Operator::getOpcode(Pointer) == Instruction::IntToPtr)
    return any_of(Addresses.termsOf(cast<User>(Pointer)->getOperand(0)),
                  IsVariable);
  return isVariable(Pointer);
}

} // namespace gpubounds
