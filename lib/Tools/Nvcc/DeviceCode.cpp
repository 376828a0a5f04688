#include "Tools/Nvcc/DeviceCode.h"

namespace gpubounds {

std::vector<std::string> DeviceCode::clangFlags() const {
  // nvcc allows what CUDA programs do all the time: read memory as another
  // type, pass a variable that only some lanes have set to __shfl_sync, and
  // leave out a return. clang would delete such code.
  std::vector<std::string> Flags{"-fno-strict-aliasing",
                                 "-Xclang=-no-enable-noundef-analysis",
                                 "-fno-strict-return"};
  if (FlushesToZero.value_or(IsFast))
    Flags.emplace_back("-fgpu-flush-denormals-to-zero");
  // Left alone, libdevice approximates a root and the back end does not.
  Flags.emplace_back(RootsExactly.value_or(!IsFast)
                         ? "-mllvm=-nvvm-reflect-add=__CUDA_PREC_SQRT=1"
                         : "-mllvm=-nvptx-prec-sqrtf32=0");
  if (!DividesExactly.value_or(!IsFast))
    Flags.emplace_back(IsFast ? "-mllvm=-nvptx-prec-divf32=0"
                              : "-mllvm=-nvptx-prec-divf32=1");
  if (!Fuses)
    Flags.emplace_back("-ffp-contract=off");
  if (!IsFast)
    return Flags;
  Flags.emplace_back("-fgpu-approx-transcendentals");
  // That flag leaves these out.
  for (const char *Name : {"expf", "exp10f", "log10f", "powf", "tanf", "tanhf"})
    Flags.push_back(std::string("-D__nv_") + Name + "=__nv_fast_" + Name);
  return Flags;
}

std::vector<std::string> DeviceCode::ptxasFlags() const {
  if (Fuses)
    return {};
  return {"--fmad=false"};
}

} // namespace gpubounds
