#include "Tools/Nvcc/NvccFlags.h"
#include "Tools/Nvcc/NvccOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace gpubounds {
namespace {

using nvcc::Spelling;

/// clang's own flags whose value is the next word.
constexpr StringLiteral ClangSeparate[] = {
    "-mllvm",        "-Xclang",   "-Xcuda-fatbinary", "-Xarch_host",
    "-Xarch_device", "-target",   "-iquote",          "-idirafter",
    "-imacros",      "-isysroot", "-include-pch",     "--sysroot",
    "-Xpreprocessor"};

/// A command with such a flag was written for clang.
bool isClangsOwn(StringRef Flag) {
  constexpr StringLiteral Starts[] = {
      "-mllvm",  "-Xclang",    "-Xcuda-",    "-Xarch_",
      "--cuda-", "--offload-", "-Rpass",     "-fpass-plugin",
      "-fgpu-",  "-fcuda-",    "-emit-llvm", "-fsave-optimization-record",
      "-###",    UseClang};
  return Flag == "-S" || Flag == "-fsyntax-only" ||
         any_of(Starts,
                [&](StringRef Start) { return Flag.starts_with(Start); });
}

/// How the -f flags start that shape the language or the messages, on which
/// both sides of a file must agree, or that only clang has.
constexpr StringLiteral LanguageFeatures =
    "abi-version access-control aligned- bracket-depth caret-diagnostics "
    "char8_t clang-abi-compat color-diagnostics constexpr- coroutines cuda- "
    "cxx-exceptions debug-prefix-map declspec delayed-template diagnostics- "
    "dollars-in error-limit exceptions exec-charset file-prefix-map gnu gpu- "
    "input-charset macro- max-errors message-length ms- offload openmp "
    "operator-names optimization-record pack-struct pass-plugin permissive "
    "plugin rtti save-optimization-record short-enums short-wchar signed-char "
    "sized-deallocation template- time- unsigned-char";

/// nvcc's host compiler preprocesses device code, but makes none of it.
bool isOnlyForHost(StringRef Flag) {
  if (!Flag.consume_front("-f"))
    return Flag.starts_with("-O") || Flag.starts_with("-g") ||
           is_contained({"-p", "-pg", "-coverage", "--coverage"}, Flag);
  Flag.consume_front("no-");
  return none_of(split(LanguageFeatures, ' '),
                 [&](StringRef Start) { return Flag.starts_with(Start); });
}

/// Splits as nvcc does: a backslash or double quotes protect a comma.
Words splitList(StringRef Text) {
  Words Parts(1);
  for (bool IsQuoted = false; !Text.empty(); Text = Text.drop_front()) {
    if (Text.size() > 1 && Text[0] == '\\') {
      Parts.back() += (Text = Text.drop_front())[0];
    } else if (Text[0] == ',' && !IsQuoted) {
      Parts.emplace_back();
    } else {
      IsQuoted ^= Text[0] == '"';
      Parts.back() += Text[0];
    }
  }
  erase(Parts, "");
  return Parts;
}

/// Whether each part can be a macro. If not, nvcc fails, and the commas belong
/// to a value.
bool areMacros(const Words &Parts) {
  return all_of(Parts, [](StringRef Part) {
    StringRef Name = Part.split('=').first.split('(').first;
    return !Name.empty() && !isDigit(Name[0]) &&
           all_of(Name, [](char C) { return isAlnum(C) || C == '_'; }) &&
           Part.count('(') == Part.count(')');
  });
}

class Reader {
public:
  explicit Reader(bool ActsAsClang) : ActsAsClang(ActsAsClang) {}

  Error read(ArrayRef<const char *> Given, unsigned Depth = 8);
  NvccCommand finish();

private:
  bool is(const Spelling &Name) const;
  /// Whether the word is this option. If so, it sets Value.
  bool takes(const Spelling &Name);
  bool takesOneOf(const Spelling &Name, ArrayRef<StringRef> Allowed);
  template <class Flag> bool takesBoolean(const Spelling &Name, Flag &Into);
  SmallVector<const char *> valueAsFlags();
  Words valueAsList(StringRef ClangFlag) const;
  void addUnknown(StringRef Flag);
  Error readFiles(unsigned Depth);
  bool readRefused();
  bool readWithoutValue();
  bool readWithValue();
  bool readTarget();
  bool readChoice();
  bool readDiagnostics();
  bool readPassedOn();

  bool ActsAsClang;
  BumpPtrAllocator Memory;
  StringSaver Saver{Memory};
  ArrayRef<const char *> Rest;
  StringRef Word, Value;
  std::string Problem;
  NvccCommand::Piece::Role Kind = NvccCommand::Piece::Flag;
  /// From -code, which may come before its -arch.
  Words LooseCodes;
  NvccCommand Command;
};

bool Reader::is(const Spelling &Name) const {
  return Word.starts_with("--") ? Word.drop_front(2) == Name.Long
                                : Word.drop_front() == Name.Short;
}

bool Reader::takes(const Spelling &Name) {
  bool IsLong = Word.starts_with("--");
  StringRef After = Word.drop_front(1 + IsLong);
  if (!After.consume_front(IsLong ? Name.Long : Name.Short))
    return false;
  if (After.empty()) {
    if (Rest.empty())
      Problem = "needs a value";
    Value = Rest.empty() ? "" : Rest.consume_front();
    return true;
  }
  Value = After;
  if (Value.consume_front("="))
    return true;
  if (Name.Short == "t")
    return !IsLong && all_of(Value, isDigit);
  return !IsLong &&
         is_contained({"D", "U", "I", "L", "l", "o", "isystem"}, Name.Short);
}

bool Reader::takesOneOf(const Spelling &Name, ArrayRef<StringRef> Allowed) {
  if (!takes(Name))
    return false;
  if (Problem.empty() && !is_contained(Allowed, Value))
    Problem = "takes " + join(Allowed, " or ") + ", not " + Value.str();
  return true;
}

template <class Flag>
bool Reader::takesBoolean(const Spelling &Name, Flag &Into) {
  if (!takesOneOf(Name, {"true", "false"}))
    return false;
  Into = Value == "true";
  return true;
}

/// Commas and spaces separate, and a shell would have removed the quotes.
SmallVector<const char *> Reader::valueAsFlags() {
  bool IsForLinker = Value.trim("'\"").starts_with("-Wl,");
  SmallVector<const char *> Quoted, All;
  cl::TokenizeGNUCommandLine(
      IsForLinker ? Value.str() : join(splitList(Value), " "), Saver, Quoted);
  // One pair of quotes often holds several flags.
  for (StringRef Part : Quoted)
    for (; !Part.empty(); Part = Part.substr(Part.find(" -")).ltrim())
      All.push_back(
          Saver.save(Part.take_front(Part.find(" -")).rtrim()).begin());
  return All;
}

Words Reader::valueAsList(StringRef ClangFlag) const {
  Words Parts = splitList(Value);
  if (ClangFlag == "-D") {
    bool IsOne = ActsAsClang ? Value.contains('=') : !areMacros(Parts);
    return IsOne ? Words{Value.str()} : Parts;
  }
  if (ActsAsClang && ClangFlag != "-l" && ClangFlag != "-U")
    return {Value.str()};
  for (std::string &Part : Parts)
    Part = StringRef(Part).trim('"').str();
  return Parts;
}

void Reader::addUnknown(StringRef Flag) {
  if (Flag.starts_with("-Wl,") || Flag.starts_with("-l") ||
      Flag.starts_with("-L"))
    Command.Inputs.push_back({Flag.str(), false});
  else if (is_contained({"-fgpu-rdc", "-fcuda-rdc", "-fno-gpu-rdc"}, Flag))
    Command.IsRelocatable = Flag != "-fno-gpu-rdc";
  else if (isOnlyForHost(Flag))
    Command.HostFlags.push_back(Flag.str());
  else
    Command.SharedFlags.push_back(Flag.str());
}

bool Reader::readRefused() {
  for (const auto &[Name, Reason] : nvcc::Refused)
    if (is(Name) || takes(Name)) {
      Problem = ("is not supported with clang: " + Reason).str();
      if (is_contained({"cuda", "optix-ir", "ltoir", "clean"}, Name.Short))
        Command.Wanted = std::max(Command.Wanted, nvcc::Goal::Text);
      return true;
    }
  bool Protects = false;
  if (!takesBoolean({"device-stack-protector", "device-stack-protector"},
                    Protects))
    return false;
  if (Protects)
    Problem = "is not supported with clang: it has no canaries for a GPU, and "
              "gpubounds checks local arrays itself";
  return true;
}

bool Reader::readWithoutValue() {
  bool IsKnown = any_of(nvcc::Ignored, [&](auto &Name) { return is(Name); });
  auto Apply = [&](const auto &Table, auto Action) {
    for (const auto &[Name, Meaning] : Table)
      if (is(Name)) {
        Action(Meaning);
        IsKnown = true;
      }
  };
  // The earliest step wins, as in "-c -E".
  auto Want = [&](nvcc::Goal Goal) {
    Command.Wanted = std::max(Command.Wanted, Goal);
    Kind = NvccCommand::Piece::Result;
  };
  Apply(nvcc::Goals, Want);
  Apply(nvcc::TextGoals, [&](StringRef Flag) {
    Want(nvcc::Goal::Text);
    Command.SharedFlags.push_back(Flag.str());
  });
  Apply(nvcc::Switches, [&](auto Member) { Command.*Member = true; });
  Apply(nvcc::PlainFlags, [&](const nvcc::Translation &To) {
    (Command.*To.For).push_back(To.Flag.str());
  });
  if (is({"run", "run"}) || is({"relocatable-link", "r"}))
    Kind = NvccCommand::Piece::Result;
  if (is({"use_fast_math", "use_fast_math"}))
    Command.Device.IsFast = true;
  else if (is({"shared", "shared"}))
    Command.Inputs.push_back({"-shared", false});
  else
    return IsKnown;
  return true;
}

bool Reader::readWithValue() {
  auto Apply = [&](const auto &Table, auto Action) {
    const auto *Found =
        find_if(Table, [&](const auto &Option) { return takes(Option.Name); });
    if (Found != std::end(Table))
      Action(Found->Meaning);
    return Found != std::end(Table);
  };
  return any_of(nvcc::IgnoredWithValue,
                [&](auto &Name) { return takes(Name); }) ||
         Apply(nvcc::ToolFlags,
               [&](auto Member) {
                 append_range(Command.*Member, valueAsFlags());
               }) ||
         Apply(nvcc::ValuedFlags,
               [&](const nvcc::Translation &To) {
                 (Command.*To.For).push_back((To.Flag + Value).str());
               }) ||
         Apply(nvcc::Lists,
               [&](StringRef Flag) {
                 for (const std::string &Element : valueAsList(Flag))
                   addUnknown(Flag.str() + Element);
               }) ||
         Apply(nvcc::Names, [&](auto Member) {
           Command.*Member = Value.str();
           if (Member == &NvccCommand::Output)
             Kind = NvccCommand::Piece::Result;
         });
}

bool Reader::readTarget() {
  auto NamesIn = [](StringRef List) {
    SmallVector<StringRef> Names;
    SplitString(List, Names, ",[]\"'\\ ");
    return Names;
  };
  if (takes({"generate-code", "gencode"})) {
    StringRef From;
    SmallVector<StringRef> To;
    for (StringRef Name : NamesIn(Value))
      if (Name.consume_front("arch="))
        From = Name;
      else if (Name.consume_front("code="); !Name.empty())
        To.push_back(Name);
    if (From.empty() || To.empty())
      Problem = "takes arch=compute_NN,code=sm_NN";
    for (StringRef Name : To)
      Command.Codes.push_back({From.str(), Name.str()});
  } else if (takes({"gpu-code", "code"})) {
    append_range(LooseCodes, map_range(NamesIn(Value), [](StringRef Name) {
                   return Name.str();
                 }));
  } else if (takes({"cuda-gpu-arch", "-"}) || takes({"offload-arch", "-"})) {
    for (StringRef Name : NamesIn(Value))
      if (Name == "native") {
        Command.Architecture = Name;
      } else {
        std::string Virtual = "compute_" + Name.split('_').second.str();
        Command.Codes.push_back({Virtual, Name.str()});
        Command.Codes.push_back({Virtual, Virtual});
      }
  } else {
    return false;
  }
  return true;
}

bool Reader::readChoice() {
  DeviceCode &Device = Command.Device;
  if (takesOneOf({"default-stream", "default-stream"},
                 {"legacy", "null", "per-thread"})) {
    if (Value == "per-thread")
      Command.SharedFlags.emplace_back(
          "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  } else if (takesOneOf({"cudart", "cudart"}, {"none", "shared", "static"})) {
    Command.Cudart = Value;
  } else if (takesOneOf({"cudadevrt", "cudadevrt"}, {"none", "static"})) {
    Command.UsesCudadevrt = Value == "static";
  } else if (takesOneOf({"dopt", "dopt"}, {"on"})) {
    Command.OptimisesDebug = true;
  } else if (takes({"x", "x"})) {
    Command.Language = Value == "cu" ? "cuda" : Value;
    Kind = NvccCommand::Piece::Language;
  } else {
    return takesOneOf({"machine", "m"}, {"64"}) ||
           takesBoolean({"relocatable-device-code", "rdc"},
                        Command.IsRelocatable) ||
           takesBoolean({"fmad", "fmad"}, Device.Fuses) ||
           takesBoolean({"ftz", "ftz"}, Device.FlushesToZero) ||
           takesBoolean({"prec-div", "prec-div"}, Device.DividesExactly) ||
           takesBoolean({"prec-sqrt", "prec-sqrt"}, Device.RootsExactly) ||
           takesBoolean(
               {"static-global-template-stub", "static-global-template-stub"},
               Command.HasStaticStubs) ||
           takesBoolean({"device-entity-has-hidden-visibility",
                         "device-entity-has-hidden-visibility"},
                        Command.HidesKernels);
  }
  return true;
}

/// clang's warnings are not the ones that the program was kept clear of.
bool Reader::readDiagnostics() {
  constexpr StringLiteral Warnings[] = {"all-warnings",
                                        "cross-execution-space-call",
                                        "default-stream-launch",
                                        "deprecated-declarations",
                                        "ext-lambda-captures-this",
                                        "missing-launch-bounds",
                                        "reorder"};
  if (takes({"cudafe-options", "Xcudafe"})) {
    for (StringRef Flag : valueAsFlags())
      if (Flag.starts_with("-") && !Flag.contains("diag") &&
          !Flag.contains("warning") && !Flag.contains("error") &&
          !Flag.contains("remarks"))
        Problem = "is supported only for messages, not with " + Flag.str();
    return true;
  }
  auto [Name, Kinds] = Word.ltrim('-').split('=');
  bool IsSeparate = Kinds.empty() && !Rest.empty();
  if (Name != "Werror" ||
      !is_contained(Warnings,
                    StringRef(IsSeparate ? Rest[0] : Kinds).split(',').first))
    return false;
  Rest = Rest.drop_front(IsSeparate);
  return true;
}

bool Reader::readPassedOn() {
  if (takes({"compiler-options", "Xcompiler"})) {
    for (const char *Flag : valueAsFlags())
      addUnknown(Flag);
  } else if (takes({"linker-options", "Xlinker"})) {
    for (StringRef Flags : split(Value.trim("'\""), ' '))
      Command.Inputs.push_back({"-Wl," + Flags.str(), false});
  } else if (takes({"-", "Xcuda-ptxas"})) {
    Command.PtxasFlags.push_back(Value.str());
  } else if (takes({"-", "MQ"})) {
    Command.HostFlags.push_back("-MQ" + Value.str());
  } else if (is_contained(ClangSeparate, Word) && !Rest.empty()) {
    append_range(Command.SharedFlags, Words{Word.str(), Rest.consume_front()});
  } else {
    return false;
  }
  return true;
}

Error Reader::readFiles(unsigned Depth) {
  if (!Depth)
    return createStringError("the options file " + Value + " includes itself");
  ArrayRef<const char *> Later = Rest;
  for (const std::string &Path : valueAsList("")) {
    ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
    if (!File)
      return createFileError(Path, File.getError());
    SmallVector<const char *> Inner;
    cl::TokenizeGNUCommandLine((*File)->getBuffer(), Saver, Inner);
    if (Error Failure = read(Inner, Depth - 1))
      return Failure;
  }
  Rest = Later;
  return Error::success();
}

Error Reader::read(ArrayRef<const char *> Given, unsigned Depth) {
  for (Rest = Given; !Rest.empty();) {
    const char *const *Start = Rest.begin();
    Word = Rest.consume_front();
    Kind = NvccCommand::Piece::Flag;
    Command.WantsClang |= isClangsOwn(Word);
    if (Word == UseClang)
      continue;
    if (Word.size() < 2 || Word[0] != '-') {
      Command.Inputs.push_back({Word.str(), true});
      Kind = NvccCommand::Piece::File;
    } else if (takes({"options-file", "optf"})) {
      if (Error Failure = readFiles(Depth))
        return Failure;
      continue;
    } else if (!readWithoutValue() && !readRefused() && !readPassedOn() &&
               !readTarget() && !readChoice() && !readDiagnostics() &&
               !readWithValue()) {
      addUnknown(Word);
      Command.HasUnknownFlag |= !Word.starts_with("-O");
    }
    Command.Pieces.push_back({Words(Start, Rest.begin()), Kind});
    if (!Problem.empty() && Command.NotForClang.empty())
      Command.NotForClang = (Word.split('=').first + " " + Problem).str();
    Problem.clear();
  }
  return Error::success();
}

NvccCommand Reader::finish() {
  for (const std::string &To : LooseCodes)
    Command.Codes.push_back(
        {Command.Architecture.empty() ? To : Command.Architecture, To});
  if (!LooseCodes.empty())
    Command.Architecture.clear();
  Command.IsRelocatable |= Command.UsesLto;
  // nvcc's launches follow the macro, however it was given. clang's do not.
  bool IsPerThread = false;
  for (StringRef Flag : Command.SharedFlags)
    if (Flag.substr(2).split('=').first == "CUDA_API_PER_THREAD_DEFAULT_STREAM")
      IsPerThread = Flag.starts_with("-D");
  // clang's driver passes this flag on only for HIP.
  if (IsPerThread)
    Command.SharedFlags.emplace_back("-Xclang=-fgpu-default-stream=per-thread");
  return std::move(Command);
}

} // namespace

StringRef NvccCommand::languageOf(StringRef File) const {
  StringRef Extension = sys::path::extension(File);
  if (is_contained({".o", ".a", ".so"}, Extension) || File.contains(".so."))
    return "";
  if (!Language.empty())
    return Language;
  return StringSwitch<StringRef>(Extension)
      .Case(".cu", "cuda")
      .Case(".c", "c")
      .Cases({".cpp", ".cc", ".cxx", ".C"}, "c++")
      .Default("");
}

Expected<NvccCommand> readNvccCommand(ArrayRef<const char *> Given,
                                      bool ActsAsClang) {
  Reader Words(ActsAsClang);
  if (Error Failure = Words.read(Given))
    return Failure;
  return Words.finish();
}

} // namespace gpubounds
