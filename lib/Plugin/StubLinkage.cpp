#include "Plugin/StubLinkage.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace gpubounds {

static cl::opt<bool> AreStatic(
    "gpubounds-static-stubs", cl::Hidden,
    cl::desc("Each file launches its own instances of kernel templates"));
static cl::opt<bool>
    AreProtected("gpubounds-protected-stubs", cl::Hidden,
                 cl::desc("Each shared library launches its own kernels"));

PreservedAnalyses StubLinkagePass::run(Module &M, ModuleAnalysisManager &) {
  if (!AreStatic && !AreProtected)
    return PreservedAnalyses::all();
  for (Function &Stub : M) {
    if (Stub.isDeclaration() || Stub.hasLocalLinkage() ||
        !Stub.getName().contains("__device_stub__"))
      continue;
    if (AreStatic && Stub.hasLinkOnceLinkage()) {
      Stub.setComdat(nullptr);
      Stub.setLinkage(GlobalValue::InternalLinkage);
    } else if (AreProtected && Stub.hasDefaultVisibility()) {
      // nvcc hides it, unless an attribute says otherwise. IR does not tell.
      Stub.setVisibility(GlobalValue::ProtectedVisibility);
    }
  }
  return PreservedAnalyses::none();
}

} // namespace gpubounds
