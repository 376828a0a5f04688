#include "Instrument/Backend/Duplication.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace gpubounds {

void mergeDefinitions(Instruction &Own, BasicBlock &Elsewhere, Value &Other) {
  SSAUpdater Merged;
  Merged.Initialize(Own.getType(), "");
  Merged.AddAvailableValue(Own.getParent(), &Own);
  Merged.AddAvailableValue(&Elsewhere, &Other);
  for (Use *U : to_vector(make_pointer_range(Own.uses())))
    Merged.RewriteUseAfterInsertions(*U);
}

void duplicateSuccessor(BasicBlock &From) {
  BasicBlock *Shared = From.getSingleSuccessor();
  ValueToValueMapTy Map;
  for (PHINode &Phi : Shared->phis())
    Map[&Phi] = Phi.getIncomingValueForBlock(&From);
  From.getTerminator()->eraseFromParent();
  for (Instruction &I : make_range(Shared->getFirstNonPHIIt(), Shared->end())) {
    Instruction *Copy = I.clone();
    Copy->insertInto(&From, From.end());
    RemapInstruction(Copy, Map,
                     RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    Map[&I] = Copy;
  }
  for (BasicBlock *Next : successors(&From))
    for (PHINode &Phi : Next->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(Shared), &From);
  for (Instruction &I : *Shared)
    if (I.isUsedOutsideOfBlock(Shared))
      mergeDefinitions(I, From, *Map[&I]);
  Shared->removePredecessor(&From);
}

} // namespace gpubounds
