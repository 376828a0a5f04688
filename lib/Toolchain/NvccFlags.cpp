#include "Toolchain/NvccFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// nvcc has each option as --Long and as -Short.
struct Spelling {
  StringLiteral Long, Short;
  /// clang's flags, between spaces. % stands for the value.
  StringLiteral Clang = "";
};

constexpr StringLiteral FastMath =
    "-fgpu-approx-transcendentals -fgpu-flush-denormals-to-zero -Xarch_device "
    "-fapprox-func";

constexpr Spelling Switches[] = {
    {"use_fast_math", "use_fast_math", FastMath},
    {"generate-line-info", "lineinfo", "-Xarch_device -gline-tables-only"},
    {"debug", "g", "-g"},
    {"disable-warnings", "w", "-w"},
    {"resource-usage", "res-usage", "-Xcuda-ptxas -v"},
    {"generate-dependencies-with-compile", "MD", "-MD"},
    {"generate-nonsystem-dependencies-with-compile", "MMD", "-MMD"},
    {"no-exceptions", "noeh", "-fno-exceptions"},
    // clang needs none of these, or has no counterpart that matters.
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr"},
    {"expt-extended-lambda", "expt-extended-lambda"},
    {"extended-lambda", "extended-lambda"},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler"},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker"},
    {"forward-unknown-opts", "forward-unknown-opts"},
    {"allow-unsupported-compiler", "allow-unsupported-compiler"},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets"},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this"},
    {"extra-device-vectorization", "extra-device-vectorization"},
    {"display-error-number", "err-no"},
    {"source-in-ptx", "src-in-ptx"},
    {"dlink-time-opt", "dlto"},
    {"no-compress", "no-compress"},
    {"restrict", "restrict"},
    {"keep", "keep"}};

/// These stop before the linker.
constexpr Spelling Phases[] = {
    {"compile", "c", "-c"},
    {"device-c", "dc", "-c -fgpu-rdc"},
    {"device-w", "dw", "-c"},
    {"ptx", "ptx", "--cuda-device-only -S"},
    {"cubin", "cubin", "--cuda-device-only -c"},
    {"preprocess", "E", "-E"},
    {"generate-dependencies", "M", "-M --cuda-host-only"},
    {"generate-nonsystem-dependencies", "MM", "-MM --cuda-host-only"},
    {"assemble", "S", "-S"},
    {"syntax-only", "fsyntax-only", "-fsyntax-only"}};

constexpr Spelling Valued[] = {
    {"std", "std", "-std=%"},
    {"define-macro", "D", "-D%"},
    {"undefine-macro", "U", "-U%"},
    {"include-path", "I", "-I%"},
    {"system-include", "isystem", "-isystem %"},
    {"pre-include", "include", "-include %"},
    {"dependency-output", "MF", "-MF %"},
    {"dependency-target-name", "MT", "-MT %"},
    {"maxrregcount", "maxrregcount", "-Xcuda-ptxas --maxrregcount=%"},
    {"ftemplate-depth", "ftemplate-depth", "-ftemplate-depth=%"},
    {"compiler-bindir", "ccbin"},
    {"machine", "m64"},
    {"threads", "t"},
    {"split-compile", "split-compile"},
    {"cudafe-options", "Xcudafe"},
    {"fatbin-options", "Xfatbin"},
    {"compress-mode", "compress-mode"},
    {"nvlink-options", "Xnvlink"},
    {"diag-suppress", "diag-suppress"},
    {"diag-warn", "diag-warn"},
    {"diag-error", "diag-error"},
    {"keep-dir", "keep-dir"},
    {"prec-div", "prec-div"},
    {"prec-sqrt", "prec-sqrt"},
    {"dopt", "dopt"},
    {"cudadevrt", "cudadevrt"},
    {"static-global-template-stub", "static-global-template-stub"},
    {"device-entity-has-hidden-visibility",
     "device-entity-has-hidden-visibility"}};

/// clang's own flags whose value is the next word.
constexpr StringLiteral ClangSeparate[] = {
    "-mllvm",      "-Xclang",       "-Xcuda-ptxas",  "-Xcuda-fatbinary",
    "-Xarch_host", "-Xarch_device", "-target",       "-iquote",
    "-idirafter",  "-imacros",      "-isysroot",     "-include-pch",
    "-MQ",         "--sysroot",     "-Xpreprocessor"};

class Reader {
public:
  Error read(ArrayRef<const char *> Given, unsigned Depth = 8);
  NvccCommand finish();

private:
  bool is(StringRef Long, StringRef Short) const;
  /// Whether the word is this option. If so, it sets Value.
  bool takes(StringRef Long, StringRef Short);
  SmallVector<const char *> valueAsList();
  void addFlags(StringRef Pattern);
  void addCode(StringRef Code);
  void addForHost(StringRef Flag);
  bool readTabled();
  bool readTarget();
  bool readCompiling();
  bool readLinking();

  BumpPtrAllocator Memory;
  StringSaver Saver{Memory};
  ArrayRef<const char *> Rest;
  StringRef Word, Value, Architecture;
  bool HasCode = false, LacksValue = false;
  NvccCommand Command;
};

bool Reader::is(StringRef Long, StringRef Short) const {
  return Word.starts_with("--") ? Word.drop_front(2) == Long
                                : Word.drop_front() == Short;
}

bool Reader::takes(StringRef Long, StringRef Short) {
  bool IsLong = Word.starts_with("--");
  StringRef After = Word.drop_front(1 + IsLong);
  if (!After.consume_front(IsLong ? Long : Short))
    return false;
  if (After.empty()) {
    LacksValue = Rest.empty();
    Value = LacksValue ? "" : Rest.consume_front();
    return true;
  }
  Value = After;
  return Value.consume_front("=") ||
         (!IsLong && is_contained({"D", "U", "I", "L", "l", "isystem"}, Short));
}

/// Commas and spaces separate, and a shell would have removed the quotes.
SmallVector<const char *> Reader::valueAsList() {
  std::string Text;
  bool IsForLinker = Value.trim("'\"").starts_with("-Wl,");
  for (char C : Value)
    Text +=
        C == ',' && !IsForLinker && !StringRef(Text).ends_with("\\") ? ' ' : C;
  SmallVector<const char *> Quoted, All;
  cl::TokenizeGNUCommandLine(Text, Saver, Quoted);
  // One pair of quotes often holds several flags.
  for (StringRef Part : Quoted)
    for (; !Part.empty(); Part = Part.substr(Part.find(" -")).ltrim())
      All.push_back(
          Saver.save(Part.take_front(Part.find(" -")).rtrim()).begin());
  return All;
}

void Reader::addFlags(StringRef Pattern) {
  for (StringRef Flag : split(Pattern, ' '))
    if (!Flag.empty())
      Command.ClangFlags.push_back(Flag.consume_back("%") ? (Flag + Value).str()
                                                          : Flag.str());
}

void Reader::addCode(StringRef Code) {
  Code = Code.trim("[]\"'\\ ");
  bool IsVirtual = Code.consume_front("compute_");
  if (!IsVirtual && !Code.consume_front("sm_") && !Code.consume_front("lto_"))
    return;
  Command.Architectures.insert("sm_" + Code.str());
  if (IsVirtual)
    Command.WithPtx.insert("sm_" + Code.str());
}

void Reader::addForHost(StringRef Flag) {
  if (Flag.starts_with("-Wl,") || Flag.starts_with("-l") ||
      Flag.starts_with("-L"))
    Command.Inputs.push_back({Flag.str(), false});
  else
    Command.ClangFlags.push_back(Flag.str());
}

bool Reader::readTabled() {
  for (const Spelling &S : Phases)
    if (is(S.Long, S.Short)) {
      Command.Links = false;
      addFlags(S.Clang);
      return true;
    }
  for (const Spelling &S : Switches)
    if (is(S.Long, S.Short)) {
      addFlags(S.Clang);
      return true;
    }
  for (const Spelling &S : Valued)
    if (Word == "-m64" || takes(S.Long, S.Short)) {
      addFlags(Word == "-m64" ? "" : S.Clang);
      return true;
    }
  return false;
}

bool Reader::readTarget() {
  if (takes("generate-code", "gencode")) {
    for (StringRef Code : split(Value.split("code=").second, ','))
      addCode(Code);
  } else if (takes("gpu-architecture", "arch")) {
    Architecture = Value;
  } else if (takes("gpu-code", "code")) {
    HasCode = true;
    for (StringRef Code : split(Value, ','))
      addCode(Code);
  } else if (takes("cuda-gpu-arch", "-") || takes("offload-arch", "-")) {
    for (StringRef Code : split(Value, ',')) {
      Command.Architectures.insert(Code.str());
      Command.WithPtx.insert(Code.str());
    }
    return true;
  } else {
    return false;
  }
  append_range(Command.NvccFlags,
               Words{Word.split('=').first.str(), Value.str()});
  return true;
}

bool Reader::readCompiling() {
  constexpr StringLiteral Warnings[] = {"all-warnings",
                                        "cross-execution-space-call",
                                        "default-stream-launch",
                                        "deprecated-declarations",
                                        "ext-lambda-captures-this",
                                        "missing-launch-bounds",
                                        "reorder"};
  if (takes("compiler-options", "Xcompiler")) {
    for (const char *Flag : valueAsList())
      addForHost(Flag);
  } else if (takes("ptxas-options", "Xptxas")) {
    for (const char *Flag : valueAsList())
      append_range(Command.ClangFlags, Words{"-Xcuda-ptxas", Flag});
  } else if (takes("relocatable-device-code", "rdc")) {
    addFlags(Value == "true" ? "-fgpu-rdc" : "");
  } else if (takes("default-stream", "default-stream")) {
    addFlags(Value == "per-thread" ? "-fgpu-default-stream=%" : "");
  } else if (takes("fmad", "fmad")) {
    addFlags(Value == "false"
                 ? "-Xarch_device -ffp-contract=off -Xcuda-ptxas --fmad=false"
                 : "");
  } else if (takes("ftz", "ftz")) {
    addFlags(Value == "true" ? "-fgpu-flush-denormals-to-zero"
                             : "-fno-gpu-flush-denormals-to-zero");
  } else if (takes("optimize", "O")) {
    addFlags("-O%");
  } else if (takes("x", "x")) {
    Command.Language = Value == "cu" ? "cuda" : Value;
  } else if (is("device-debug", "G")) {
    Command.IsDebug = true;
  } else if (is("Werror", "Werror") && !Rest.empty() &&
             is_contained(Warnings, StringRef(Rest[0]).split(',').first)) {
    // clang's warnings are not the ones that the program was kept clear of.
    Rest.consume_front();
  } else {
    auto [Name, Kinds] = Word.ltrim('-').split('=');
    return Name == "Werror" && is_contained(Warnings, Kinds.split(',').first);
  }
  return true;
}

bool Reader::readLinking() {
  if (is("device-link", "dlink") || is("lib", "lib")) {
    Command.NeedsNvccToLink = true;
    Command.NvccFlags.push_back(Word.str());
  } else if (is("shared", "shared")) {
    Command.Inputs.push_back({"-shared", false});
  } else if (is("link", "link")) {
    Command.Links = true;
  } else if (takes("cudart", "cudart")) {
    Command.Cudart = Value;
  } else if (takes("linker-options", "Xlinker")) {
    for (StringRef Flags : split(Value.trim("'\""), ' '))
      Command.Inputs.push_back({"-Wl," + Flags.str(), false});
  } else if (takes("library-path", "L")) {
    Command.Inputs.push_back({"-L" + Value.str(), false});
  } else if (takes("library", "l")) {
    for (StringRef Name : split(Value, ','))
      Command.Inputs.push_back({"-l" + Name.str(), false});
  } else {
    return false;
  }
  return true;
}

Error Reader::read(ArrayRef<const char *> Given, unsigned Depth) {
  for (Rest = Given; !Rest.empty();) {
    Word = Rest.consume_front();
    if (Word.size() < 2 || Word[0] != '-') {
      Command.Inputs.push_back({Word.str(), true});
    } else if (is_contained(ClangSeparate, Word) && !Rest.empty()) {
      append_range(Command.ClangFlags, Words{Word.str(), Rest.consume_front()});
    } else if (Depth && takes("options-file", "optf")) {
      ErrorOr<std::unique_ptr<MemoryBuffer>> File =
          MemoryBuffer::getFile(Value);
      if (!File)
        return createFileError(Value, File.getError());
      SmallVector<const char *> Inner;
      cl::TokenizeGNUCommandLine((*File)->getBuffer(), Saver, Inner);
      ArrayRef<const char *> Later = Rest;
      if (Error Failure = read(Inner, Depth - 1))
        return Failure;
      Rest = Later;
    } else if (takes("output-file", "o")) {
      Command.Output = Value;
    } else if (is("version", "V")) {
      Command.WantsVersion = true;
    } else if (is("help", "h")) {
      Command.WantsHelp = true;
    } else if (is("dryrun", "dryrun")) {
      Command.IsDryRun = true;
    } else if (is("run", "run") || is("fatbin", "fatbin") ||
               is("cuda", "cuda") || is("optix-ir", "optix-ir") ||
               is("ltoir", "ltoir")) {
      return createStringError(Word +
                               " is not supported; use nvcc for this step");
    } else if (!readTabled() && !readTarget() && !readCompiling() &&
               !readLinking()) {
      addForHost(Word);
    }
    if (LacksValue)
      return createStringError(Word + " needs a value");
  }
  return Error::success();
}

NvccCommand Reader::finish() {
  if (Architecture == "native")
    Command.Architectures.insert("native");
  else if (Architecture.starts_with("all"))
    for (StringRef Code : {"sm_75", "sm_80", "compute_90"})
      addCode(Code);
  else if (!HasCode && !Architecture.empty())
    addCode("compute_" + Architecture.split('_').second.str());
  Command.NeedsNvccToLink |= is_contained(Command.ClangFlags, "-fgpu-rdc");
  return std::move(Command);
}

} // namespace

Expected<NvccCommand> readNvccCommand(ArrayRef<const char *> Given) {
  Reader Words;
  if (Error Failure = Words.read(Given))
    return Failure;
  return Words.finish();
}

} // namespace gpubounds
