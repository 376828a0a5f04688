// The options of nvcc's that need no more than a table.
#pragma once

#include "Tools/Nvcc/NvccFlags.h"

#include "llvm/ADT/StringRef.h"

namespace gpubounds::nvcc {

/// nvcc has each option as --Long and as -Short.
struct Spelling {
  llvm::StringLiteral Long, Short;
};

template <class T> struct Option {
  Spelling Name;
  T Meaning;
};

using Goal = NvccCommand::Goal;

constexpr Option<Goal> Goals[] = {
    {{"link", "link"}, Goal::Program},
    {{"lib", "lib"}, Goal::Archive},
    {{"compile", "c"}, Goal::Object},
    {{"device-c", "dc"}, Goal::Object},
    {{"device-w", "dw"}, Goal::Object},
    {{"fatbin", "fatbin"}, Goal::FatBinary},
    {{"cubin", "cubin"}, Goal::Cubin},
    {{"ptx", "ptx"}, Goal::Ptx},
    {{"version", "V"}, Goal::Version},
    {{"help", "h"}, Goal::Help},
    {{"list-gpu-code", "code-ls"}, Goal::RealGpus},
    {{"list-gpu-arch", "arch-ls"}, Goal::VirtualGpus}};

/// With clang's flag.
constexpr Option<llvm::StringLiteral> TextGoals[] = {
    {{"preprocess", "E"}, "-E"},
    {{"generate-dependencies", "M"}, "-M"},
    {{"generate-nonsystem-dependencies", "MM"}, "-MM"},
    {{"assemble", "S"}, "-S"},
    {{"syntax-only", "fsyntax-only"}, "-fsyntax-only"}};

/// Each sets its member.
constexpr Option<bool NvccCommand::*> Switches[] = {
    {{"device-c", "dc"}, &NvccCommand::IsRelocatable},
    {{"device-debug", "G"}, &NvccCommand::IsDebug},
    {{"generate-line-info", "lineinfo"}, &NvccCommand::HasLineInfo},
    {{"device-link", "dlink"}, &NvccCommand::OnlyLinksDevice},
    {{"no-device-link", "nodlink"}, &NvccCommand::SkipsDeviceLink},
    {{"relocatable-link", "r"}, &NvccCommand::LinksPartly},
    {{"dlink-time-opt", "dlto"}, &NvccCommand::UsesLto},
    {{"lto", "lto"}, &NvccCommand::UsesLto},
    {{"run", "run"}, &NvccCommand::Runs},
    {{"keep", "keep"}, &NvccCommand::Keeps},
    {{"save-temps", "save-temps"}, &NvccCommand::Keeps},
    {{"dryrun", "dryrun"}, &NvccCommand::IsDryRun},
    {{"verbose", "v"}, &NvccCommand::IsVerbose}};

/// Each keeps its value in its member.
constexpr Option<std::string NvccCommand::*> Names[] = {
    {{"output-directory", "odir"}, &NvccCommand::OutputFolder},
    {{"keep-dir", "keep-dir"}, &NvccCommand::KeepFolder},
    {{"compiler-bindir", "ccbin"}, &NvccCommand::HostCompiler},
    {{"archiver-binary", "arbin"}, &NvccCommand::Archiver},
    {{"gpu-architecture", "arch"}, &NvccCommand::Architecture},
    // Last, since its value may follow with no space.
    {{"output-file", "o"}, &NvccCommand::Output}};

/// Each adds its words to its member.
constexpr Option<Words NvccCommand::*> ToolFlags[] = {
    {{"ptxas-options", "Xptxas"}, &NvccCommand::PtxasFlags},
    {{"nvlink-options", "Xnvlink"}, &NvccCommand::NvlinkFlags},
    {{"archive-options", "Xarchive"}, &NvccCommand::ArchiverFlags},
    {{"run-args", "run-args"}, &NvccCommand::RunArguments}};

/// One flag of another tool's, to which an option's value is appended.
struct Translation {
  Words NvccCommand::*For;
  llvm::StringLiteral Flag;
};
constexpr auto Shared = &NvccCommand::SharedFlags,
               Host = &NvccCommand::HostFlags, Ptxas = &NvccCommand::PtxasFlags;

constexpr Option<Translation> PlainFlags[] = {
    {{"debug", "g"}, {Host, "-g"}},
    {{"profile", "pg"}, {Host, "-pg"}},
    {{"disable-warnings", "w"}, {Shared, "-w"}},
    {{"no-exceptions", "noeh"}, {Shared, "-fno-exceptions"}},
    {{"resource-usage", "res-usage"}, {Ptxas, "-v"}},
    {{"generate-dependencies-with-compile", "MD"}, {Host, "-MD"}},
    {{"generate-nonsystem-dependencies-with-compile", "MMD"}, {Host, "-MMD"}},
    {{"generate-dependency-targets", "MP"}, {Host, "-MP"}},
    {{"Wreorder", "Wreorder"}, {Shared, "-Wreorder"}},
    {{"Wno-deprecated-declarations", "Wno-deprecated-declarations"},
     {Shared, "-Wno-deprecated-declarations"}},
    // clang always allows these, but programs ask.
    {{"expt-relaxed-constexpr", "expt-relaxed-constexpr"},
     {Shared, "-D__CUDACC_RELAXED_CONSTEXPR__"}},
    {{"expt-extended-lambda", "expt-extended-lambda"},
     {Shared, "-D__CUDACC_EXTENDED_LAMBDA__"}},
    {{"extended-lambda", "extended-lambda"},
     {Shared, "-D__CUDACC_EXTENDED_LAMBDA__"}}};

constexpr Option<Translation> ValuedFlags[] = {
    {{"std", "std"}, {Shared, "-std="}},
    {{"optimize", "O"}, {Host, "-O"}},
    {{"dependency-output", "MF"}, {Host, "-MF"}},
    {{"dependency-target-name", "MT"}, {Host, "-MT"}},
    {{"maxrregcount", "maxrregcount"}, {Ptxas, "--maxrregcount="}},
    {{"ftemplate-depth", "ftemplate-depth"}, {Shared, "-ftemplate-depth="}},
    {{"ftemplate-backtrace-limit", "ftemplate-backtrace-limit"},
     {Shared, "-ftemplate-backtrace-limit="}}};

/// These take a list, and give clang's flag for each element.
constexpr Option<llvm::StringLiteral> Lists[] = {
    {{"define-macro", "D"}, "-D"},
    {{"undefine-macro", "U"}, "-U"},
    {{"include-path", "I"}, "-I"},
    {{"system-include", "isystem"}, "-isystem"},
    {{"pre-include", "include"}, "-include"},
    {{"library-path", "L"}, "-L"},
    {{"library", "l"}, "-l"}};

/// These change nvcc's messages, its speed, the size or speed of its code, or
/// what it refuses, or are for other systems. None changes a program's meaning.
constexpr Spelling Ignored[] = {
    {"m64", "m64"},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler"},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker"},
    {"forward-unknown-opts", "forward-unknown-opts"},
    {"allow-unsupported-compiler", "allow-unsupported-compiler"},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets"},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this"},
    {"Wdefault-stream-launch", "Wdefault-stream-launch"},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds"},
    {"extra-device-vectorization", "extra-device-vectorization"},
    {"display-error-number", "err-no"},
    {"no-display-error-number", "no-err-no"},
    {"no-host-device-initializer-list", "nohdinitlist"},
    {"no-host-device-move-forward", "nohdmoveforward"},
    {"source-in-ptx", "src-in-ptx"},
    {"gen-opt-lto", "gen-opt-lto"},
    {"fdevice-syntax-only", "fdevice-syntax-only"},
    {"objdir-as-tempdir", "objtemp"},
    {"use-local-env", "use-local-env"},
    {"force-cl-env-setup", "force-cl-env-setup"},
    {"no-align-double", "no-align-double"},
    {"no-compress", "no-compress"},
    {"jobserver", "jobserver"},
    {"restrict", "restrict"}};

constexpr Spelling IgnoredWithValue[] = {
    {"threads", "t"},
    {"split-compile", "split-compile"},
    {"split-compile-extended", "split-compile-extended"},
    {"Ofast-compile", "Ofc"},
    {"optimization-info", "opt-info"},
    {"jump-table-density", "jtd"},
    {"fatbin-options", "Xfatbin"},
    {"compress-mode", "compress-mode"},
    {"frandom-seed", "frandom-seed"},
    {"brief-diagnostics", "brief-diag"},
    {"diag-suppress", "diag-suppress"},
    {"diag-warn", "diag-warn"},
    {"diag-error", "diag-error"},
    {"input-drive-prefix", "idp"},
    {"dependency-drive-prefix", "ddp"},
    {"drive-prefix", "dp"}};

/// With the reason.
constexpr Option<llvm::StringLiteral> Refused[] = {
    {{"cuda", "cuda"}, "clang makes no C++ file from a CUDA file"},
    {{"optix-ir", "optix-ir"}, "only nvcc writes OptiX IR"},
    {{"ltoir", "ltoir"}, "only nvcc writes LTO IR"},
    {{"m32", "m32"}, "CUDA programs have 64 bits"},
    {{"extensible-whole-program", "ewp"}, "clang lacks it; use -rdc=true"},
    {{"relocatable-ptx", "reloc-ptx"}, "only nvcc's linker step has it"},
    {{"entries", "e"}, "clang compiles every kernel"},
    {{"keep-device-functions", "keep-device-functions"},
     "clang drops unused device functions; use -rdc=true"},
    {{"compile-as-tools-patch", "astoolspatch"}, "a patch cannot be checked"},
    {{"sanitize", "sanitize"}, "only nvcc has that instrumentation"},
    {{"host-linker-script", "hls"}, "only nvcc writes that script"},
    {{"augment-host-linker-script", "aug-hls"}, "only nvcc writes that script"},
    {{"clean-targets", "clean"}, "it names nvcc's own files"},
    {{"time", "time"}, "it measures nvcc's own steps"},
    {{"fdevice-time-trace", "fdevice-time-trace"}, "use clang's -ftime-trace"},
    {{"dont-use-profile", "noprof"}, "CUDA_PATH names the toolkit"},
    {{"libdevice-directory", "ldir"}, "CUDA_PATH names the toolkit"},
    {{"target-directory", "target-dir"}, "it does not cross-compile"},
    {{"qpp-config", "qpp-config"}, "it does not cross-compile"}};

} // namespace gpubounds::nvcc
