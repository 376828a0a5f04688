#include "Host/Shim.h"
#include "Normalize/Bitcode.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

constexpr uint8_t Kernels[] = {
#include "Kernels.cpp.inc"
};
constexpr uint8_t Launches[] = {
#include "Launches.cpp.inc"
};
constexpr uint8_t Memory[] = {
#include "Memory.cpp.inc"
};
constexpr uint8_t Transfers[] = {
#include "Transfers.cpp.inc"
};
constexpr uint8_t Loader[] = {
#include "Module.cpp.inc"
};
/// The last defines the variables that the others use.
constexpr ArrayRef<uint8_t> Parts[] = {Kernels, Launches, Memory, Transfers,
                                       Loader};

Expected<StringSet<>> shimFunctions() {
  StringSet<> All;
  for (ArrayRef<uint8_t> Part : Parts) {
    Expected<StringSet<>> Names = functionsIn(Part);
    if (!Names)
      return Names.takeError();
    All.insert_range(Names->keys());
  }
  return All;
}

Error linkShim(Module &M) {
  for (ArrayRef<uint8_t> Part : Parts)
    if (Error Failure = linkBitcode(M, Part))
      return Failure;
  for (GlobalVariable &Global : M.globals())
    if (Global.getName().contains("__gpubounds_shim") &&
        !Global.isDeclaration())
      Global.setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

} // namespace gpubounds
