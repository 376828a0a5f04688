#include "Instrument/Versioning/Liveness.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace gpubounds {

Instruction *readerOf(const Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  auto *Phi = dyn_cast<PHINode>(By);
  return Phi ? Phi->getIncomingBlock(U)->getTerminator() : By;
}

SmallSetVector<BasicBlock *, 16> blocksLiveInto(Value &V,
                                                const BasicBlock &Home) {
  SmallSetVector<BasicBlock *, 16> Blocks;
  auto Reach = [&](BasicBlock *Block) {
    if (Block != &Home)
      Blocks.insert(Block);
  };
  for (const Use &U : V.uses())
    if (Instruction *By = readerOf(U); !By->isLifetimeStartOrEnd())
      Reach(By->getParent());
  for (size_t Next = 0; Next != Blocks.size();)
    for_each(predecessors(Blocks[Next++]), Reach);
  return Blocks;
}

size_t countLiveValues(Function &F, ArrayRef<const Instruction *> Places) {
  size_t Count = 0;
  for (Instruction &V : instructions(F)) {
    auto Blocks = blocksLiveInto(V, *V.getParent());
    Count += count_if(Places, [&](const Instruction *At) {
      const BasicBlock *Here = At->getParent();
      auto IsLiveInto = [&](const BasicBlock *B) { return Blocks.contains(B); };
      auto IsStillToCome = [&](const Use &U) {
        const Instruction *By = readerOf(U);
        return By->getParent() == Here && !By->comesBefore(At);
      };
      return (Here == V.getParent() ? V.comesBefore(At) : IsLiveInto(Here)) &&
             (any_of(successors(Here), IsLiveInto) ||
              any_of(V.uses(), IsStillToCome));
    });
  }
  return Count;
}

} // namespace gpubounds
