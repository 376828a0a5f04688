#include "Tools/Nvcc/Build.h"

using namespace llvm;

namespace gpubounds {

Words Build::clang(StringRef Language) const {
  // The program was written for other compilers' warnings.
  Words Step{Tools.Clang,
             "-Qunused-arguments",
             "-Wno-unknown-warning-option",
             "-Wno-unknown-cuda-version",
             "-Wno-c++11-narrowing",
             "--cuda-path=" + Tools.Cuda};
  // Unoptimised, g++ returns from a function that lacks a return. clang traps.
  Step.emplace_back("-fno-strict-return");
  auto IsPlugin = [](StringRef Flag) {
    return Flag.starts_with("-fpass-plugin=") && Flag.ends_with("gpubounds.so");
  };
  if (!ActsAsClang)
    append_range(Step, Words{"-fpass-plugin=" + Tools.plugin(), "-idirafter",
                             Tools.Prefix + "/include"});
  // Code without checks needs the plugin too, to link as nvcc's does.
  else if (Language == "cuda" && none_of(Command.SharedFlags, IsPlugin))
    append_range(Step, Words{"-fpass-plugin=" + Tools.plugin(),
                             "-mllvm=-gpubounds-checks=false"});
  if (ActsAsClang && Command.IsVerbose)
    Step.emplace_back("-v");
  if (Language == "cuda")
    append_range(Step,
                 Words{"-include", Tools.Prefix + "/include/gpubounds/nvcc.h"});
  // nvcc names its version to the host compiler as well.
  if (Language == "cuda" || !ActsAsClang)
    for (auto [Name, Number] :
         {std::pair("MAJOR", Cuda.Major), std::pair("MINOR", Cuda.Minor),
          std::pair("BUILD", Cuda.Build)})
      Step.push_back(
          (Twine("-D__CUDACC_VER_") + Name + "__=" + Twine(Number)).str());
  copy_if(Command.SharedFlags, std::back_inserter(Step), [&](StringRef Flag) {
    return Language != "c" || !Flag.starts_with("-std=c++");
  });
  append_range(Step, Host.Flags);
  // CUDA 13 moved Thrust and CUB to a folder that clang does not search.
  append_range(Step, Words{"-isystem", Tools.Cuda + "/include/cccl"});
  // Named early, /usr/include would hide itself from the C++ library.
  if (Language != "cuda" && Tools.Cuda != "/usr")
    append_range(Step, Words{"-isystem", Tools.Cuda + "/include"});
  return Step;
}

} // namespace gpubounds
