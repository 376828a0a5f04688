#include "Tools/Nvcc/Wrapper.h"

#include "llvm/Support/Path.h"

using namespace gpubounds;

int main(int Argc, const char **Argv) {
  return runWrapper(Installation::find(Argv[0]),
                    llvm::ArrayRef(Argv, Argc).drop_front(),
                    llvm::sys::path::filename(Argv[0]).contains("clang"));
}
