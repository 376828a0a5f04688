#include "Host/Calls.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpubounds {

bool isCudaCall(const Function &F) {
  constexpr StringLiteral Prefixes[] = {"cuda",      "cuCtx",
                                        "cuEvent",   "cuFunc",
                                        "cuGraph",   "cuKernel",
                                        "cuLaunch",  "cuLibrary",
                                        "cuMem",     "cuMemset",
                                        "cuModule",  "cuPointer",
                                        "cuStream",  "cuDevicePrimaryCtx",
                                        "cuGetProc", "cuGreenCtx",
                                        "cuIpc",     "cublas",
                                        "cublasLt",  "nccl"};
  return F.isDeclaration() && !F.use_empty() &&
         F.getReturnType()->isIntegerTy(32) &&
         (F.getName().starts_with("cuMemcpy") ||
          any_of(Prefixes, [&](StringRef Prefix) {
            StringRef Name = F.getName();
            return Name.consume_front(Prefix) && !Name.empty() &&
                   isUpper(Name[0]);
          }));
}

Instruction *afterReturn(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  if (!Invoke)
    return Call.getNextNode();
  if (!Invoke->getNormalDest()->getSinglePredecessor())
    SplitEdge(Invoke->getParent(), Invoke->getNormalDest());
  return &*Invoke->getNormalDest()->getFirstInsertionPt();
}

SmallVector<Instruction *, 2> exitsOf(CallBase &Call) {
  SmallVector<Instruction *, 2> Exits{afterReturn(Call)};
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    Exits.push_back(&*Invoke->getUnwindDest()->getFirstInsertionPt());
  return Exits;
}

Cycles findCycles(Module &M) {
  Cycles Found;
  CallGraph Graph(M);
  for (auto It = scc_begin(&Graph); !It.isAtEnd(); ++It)
    if (It.hasCycle())
      for (CallGraphNode *Node : *It)
        Found[Node->getFunction()] = It->front()->getFunction();
  return Found;
}

} // namespace gpubounds
