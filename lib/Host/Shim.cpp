#include "Host/Shim.h"
#include "Normalize/Bitcode.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

constexpr uint8_t Bitcode[] = {
#include "Shim.cpp.inc"
};

Expected<StringSet<>> shimFunctions() { return functionsIn(Bitcode); }

Error linkShim(Module &M) { return linkBitcode(M, Bitcode); }

} // namespace gpubounds
