#include "Host/Shim.h"
#include "Host/Calls.h"
#include "Normalize/Bitcode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

constexpr uint8_t Bitcode[] = {
#include "Shim.cpp.inc"
};

std::string wrapperOf(const Function &Call) {
  return ("__gpubounds_" + Call.getName()).str();
}

Expected<StringSet<>> shimFunctions() { return functionsIn(Bitcode); }

Expected<std::unique_ptr<Module>> shimDeclarations(LLVMContext &Context) {
  return getLazyBitcodeModule({toStringRef(ArrayRef(Bitcode)), "gpubounds"},
                              Context);
}

Error linkShim(Module &M) {
  if (Error Failure = linkBitcode(M, Bitcode))
    return Failure;
  // Inlined, a wrapper would be compiled again for each call, and save nothing
  // beside what that call of CUDA takes.
  for (Function &F : M)
    if (Function *Wrapper =
            isCudaCall(F) ? M.getFunction(wrapperOf(F)) : nullptr)
      hideFromOptimiser(*Wrapper);
  return Error::success();
}

} // namespace gpubounds
