#include "Tools/Nvrtc/Flags.h"
#include "Tools/Nvcc/DeviceCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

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
                                     "Wno-deprecated-gpu-targets",
                                     "expt-relaxed-constexpr",
                                     "warning-as-error",
                                     "Werror",
                                     "use-local-env"};

/// Of the ignored ones, these may have their value in the next word.
constexpr StringLiteral IgnoredWithValue[] = {
    "arch", "gpu-architecture", "diag-suppress", "diag-warn", "diag-error",
    "dopt", "pch-dir"};

Expected<ClangFlags> translateOptions(const Texts &Options) {
  ClangFlags Result{{"-std=c++17"}};
  DeviceCode Device;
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
    else if (Is("use_fast_math"))
      Device.IsFast = true;
    else if (Is("prec-sqrt"))
      Device.RootsExactly = Value() == "true";
    else if (Is("prec-div"))
      Device.DividesExactly = Value() == "true";
    else if (Is("ftz"))
      Device.FlushesToZero = Value() == "true";
    else if (Is("fmad"))
      Device.Fuses = Value() == "true";
    else if (Is("Xptxas", "ptxas-options"))
      for (StringRef Flag : split(Value(), ' '))
        Result.PtxasFlags.push_back(Flag.str());
    else if (Is("maxrregcount"))
      Result.PtxasFlags.push_back("--maxrregcount=" + Value().str());
    else if (Is("default-device", "device-as-default-execution-space"))
      Result.IsDeviceByDefault = true;
    else if (Is("rdc", "relocatable-device-code")) {
      if (Value() == "true")
        return createStringError("gpubounds does not support the option " +
                                 Word);
    } else if (is_contained(IgnoredWithValue, Name))
      Value();
    else if (!Word.empty() && !is_contained(Ignored, Name))
      return createStringError("gpubounds does not support the option " + Word);
  }
  append_range(Result.Flags, Device.clangFlags());
  append_range(Result.PtxasFlags, Device.ptxasFlags());
  return Result;
}

} // namespace gpubounds
