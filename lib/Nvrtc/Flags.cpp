#include "Nvrtc/Flags.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

using namespace llvm;

namespace gpubounds {

/// These change only NVRTC's messages, its speed, or what it is free to assume.
constexpr StringLiteral Ignored[] = {"arch",
                                     "gpu-architecture",
                                     "w",
                                     "disable-warnings",
                                     "G",
                                     "device-debug",
                                     "lineinfo",
                                     "generate-line-info",
                                     "dopt",
                                     "Ofc",
                                     "Ofast-compile",
                                     "restrict",
                                     "extra-device-vectorization",
                                     "pch",
                                     "pch-dir",
                                     "pch-verbose",
                                     "pch-messages",
                                     "minimal",
                                     "diag-suppress",
                                     "diag-warn",
                                     "diag-error",
                                     "err-no",
                                     "no-err-no",
                                     "display-error-number",
                                     "no-display-error-number",
                                     "brief-diagnostics",
                                     "brief-diag",
                                     "device-int128",
                                     "builtin-move-forward",
                                     "builtin-initializer-list",
                                     "modify-stack-limit",
                                     "no-source-include",
                                     "no-cache",
                                     "split-compile",
                                     "Xptxas",
                                     "ptxas-options",
                                     "Wno-deprecated-gpu-targets",
                                     "prec-div",
                                     "expt-relaxed-constexpr",
                                     "warning-as-error",
                                     "Werror",
                                     "use-local-env"};

/// Of the ignored ones, these may have their value in the next word.
constexpr StringLiteral IgnoredWithValue[] = {
    "arch",   "gpu-architecture", "diag-suppress", "diag-warn", "diag-error",
    "Xptxas", "ptxas-options",    "dopt",          "pch-dir",   "prec-div"};

Expected<ClangFlags> translateOptions(const Texts &Options) {
  ClangFlags Result{{"-std=c++17"}};
  std::optional<bool> IsSqrtExact;
  for (size_t I = 0; I < Options.size(); ++I) {
    StringRef Word = StringRef(Options[I]).trim();
    bool IsShort = Word.starts_with("-D") || Word.starts_with("-U") ||
                   Word.starts_with("-I");
    StringRef Name = IsShort ? Word.substr(1, 1)
                             : Word.ltrim('-').take_until(
                                   [](char C) { return C == '=' || C == ' '; });
    auto Value = [&] {
      StringRef Given = Word.substr(Name.end() - Word.begin()).ltrim("= ");
      return Given.empty() && I + 1 < Options.size() ? StringRef(Options[++I])
                                                     : Given;
    };
    auto Is = [&](StringRef Short, StringRef Long = "") {
      return Name == Short || (!Long.empty() && Name == Long);
    };
    Texts &Flags = Result.Flags;
    if (Is("D", "define-macro") || Is("U", "undefine-macro"))
      Flags.push_back((Is("D", "define-macro") ? "-D" : "-U") + Value().str());
    else if (Is("I", "include-path"))
      Flags.push_back("-I" + Value().trim('"').str());
    else if (Is("include", "pre-include"))
      Result.PreIncludes.push_back(Value().str());
    else if (Is("std"))
      Flags.push_back("-std=" + Value().str());
    else if (Is("use_fast_math")) {
      append_range(Flags, Texts{"-fgpu-approx-transcendentals",
                                "-fgpu-flush-denormals-to-zero"});
      IsSqrtExact = IsSqrtExact.value_or(false);
    } else if (Is("prec-sqrt"))
      IsSqrtExact = Value() == "true";
    else if (Is("ftz"))
      Flags.emplace_back(Value() == "true"
                             ? "-fgpu-flush-denormals-to-zero"
                             : "-fno-gpu-flush-denormals-to-zero");
    else if (Is("maxrregcount"))
      Result.PtxasFlags.push_back("--maxrregcount=" + Value().str());
    else if (Is("default-device", "device-as-default-execution-space"))
      Result.IsDeviceByDefault = true;
    else if (Is("fmad") || Is("rdc", "relocatable-device-code")) {
      bool IsOn = Value() == "true";
      if (IsOn && !Is("fmad"))
        return createStringError("gpubounds does not support the option " +
                                 Word);
      if (!IsOn && Is("fmad"))
        Flags.emplace_back("-ffp-contract=off"),
            Result.PtxasFlags.emplace_back("--fmad=false");
    } else if (is_contained(IgnoredWithValue, Name))
      Value();
    else if (!Word.empty() && !is_contained(Ignored, Name))
      return createStringError("gpubounds does not support the option " + Word);
  }
  // Unlike NVRTC, clang approximates by default.
  if (IsSqrtExact.value_or(true))
    append_range(Result.Flags,
                 Texts{"-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"});
  return Result;
}

} // namespace gpubounds
