#include "Tools/Report/Reader.h"
#include "Format/Encoding.h"
#include "Format/FatBinary.h"
#include "Support/PlainText.h"
#include "Tools/Report/BinaryKernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr int NewestVersion = 1;

std::string textOf(const json::Object &O, StringRef Key) {
  return O.getString(Key).value_or("").str();
}

int64_t numberOf(const json::Object &O, StringRef Key) {
  return O.getInteger(Key).value_or(0);
}

Location locationOf(const json::Object &O) {
  return {textOf(O, "file"), uint32_t(numberOf(O, "line")),
          uint32_t(numberOf(O, "column"))};
}

ArrayRef<json::Value> listOf(const json::Object &O, StringRef Key) {
  const json::Array *List = O.getArray(Key);
  return List ? ArrayRef(List->data(), List->size()) : ArrayRef<json::Value>();
}

/// A call of the host's has its place only as "FILE:LINE".
Location firstLineOf(const json::Object *Place) {
  ArrayRef<json::Value> Lines =
      Place ? listOf(*Place, "lines") : ArrayRef<json::Value>();
  auto [File, Number] =
      (Lines.empty() ? "" : Lines[0].getAsString().value_or("")).rsplit(':');
  uint32_t Line = 0;
  return to_integer(Number, Line) ? Location{File.str(), Line} : Location();
}

std::string tripleOf(const json::Object &O, StringRef Key) {
  SmallVector<std::string> Parts;
  for (const json::Value &Part : listOf(O, Key))
    Parts.push_back(std::to_string(Part.getAsInteger().value_or(0)));
  return "(" + join(Parts, ",") + ")";
}

/// A build's finding names its kernel only in its headline.
std::string kernelIn(StringRef Headline) {
  Headline.consume_back(", for some sizes");
  return Headline.split(" in kernel ").second.str();
}

/// LLVM's parser recurses and allocates without a limit. The error has the form
/// of its own.
Expected<json::Value> parseShallow(StringRef Text) {
  constexpr int Deepest = 100;
  constexpr size_t MostValues = 8000000;
  int Depth = 0;
  size_t NumValues = 0;
  bool IsQuoted = false;
  for (size_t I = 0; I < Text.size(); I += Text[I] == '\\' ? 2 : 1) {
    char C = Text[I];
    IsQuoted ^= C == '"';
    if (!IsQuoted)
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
    NumValues += !IsQuoted && C == ',';
    if (Depth > Deepest || NumValues > MostValues)
      return make_error<json::ParseError>(
          Depth > Deepest ? "it is nested too deeply"
                          : "one record has over 8 million values",
          Text.take_front(I).count('\n') + 1, 0, I);
  }
  return json::parse(Text);
}

class Reader {
public:
  Reader(MergedResults &Into, raw_ostream &Messages)
      : Into(Into), Messages(Messages) {}
  void readAll(ArrayRef<std::string> Paths);

private:
  void complain(const Twine &Text, bool IsError = true);
  void readFolder(const std::string &Folder);
  /// Whether it tells of an access that was proved or checked.
  bool readOnce(const std::string &File);
  void readFile();
  void readBinary(StringRef Bytes);
  void readLines(StringRef Text);
  void readRecord(const json::Value &Record);
  void readKernel(const json::Object &O);
  void readCounterexample(const json::Object &O, const JudgedKernel &K);
  void readProblem(const json::Object &O);
  void readLaunched(const json::Object &O);
  void readSummary(const json::Object &O);
  void add(JudgedKernel K);
  void add(Problem P);

  MergedResults &Into;
  raw_ostream &Messages;
  std::vector<Problem> FromRuns, Foreseen;
  std::map<sys::fs::UniqueID, bool> Seen; ///< What readOnce gave.
  // Of the file that is being read:
  std::string Path;
  bool HasJudged = false;
  size_t Line = 0, NumErrors = 0;
};

void Reader::complain(const Twine &Text, bool IsError) {
  constexpr size_t MostInFile = 5;
  Into.HasBadInput |= IsError;
  if (IsError && ++NumErrors > MostInFile)
    return;
  std::string Where = Location{Path, uint32_t(Line)}.str();
  (IsError ? WithColor::error(Messages, Where)
           : WithColor::warning(Messages, Where))
      << Text << "\n";
}

void Reader::add(JudgedKernel K) {
  HasJudged |= any_of(K.Accesses, [](const JudgedAccess &A) {
    return A.Result != Verdict::Unchecked;
  });
  Into.add(std::move(K));
}

void Reader::add(Problem P) {
  HasJudged = true;
  P.IsForeseen = P.Processes.empty();
  (P.IsForeseen ? Foreseen : FromRuns).push_back(std::move(P));
}

void Reader::readCounterexample(const json::Object &O, const JudgedKernel &K) {
  const JudgedAccess &A = K.Accesses.back();
  Problem P{textOf(O, "kind"), K.Name, "", A.Where};
  P.Headline = P.Kind + " " + A.Description + " in kernel " + K.Name;
  P.Lines = {"thread " + tripleOf(O, "thread") + " of block " +
             tripleOf(O, "block") + ", in a grid of " + tripleOf(O, "gridDim") +
             " blocks of " + tripleOf(O, "blockDim")};
  if (const json::Object *Arguments = O.getObject("arguments"))
    for (const json::Object::value_type *Each :
         json::sortedElements(*Arguments))
      P.Lines.push_back(
          formatv("{0} = {1}", StringRef(Each->first), Each->second));
  P.Placed = {StringRef(A.Description).split(" in ").second.str(),
              numberOf(O, "offset"), numberOf(O, "bytes"),
              numberOf(O, "objectBytes")};
  add(std::move(P));
}

void Reader::readKernel(const json::Object &O) {
  JudgedKernel K{textOf(O, "name"), locationOf(O)};
  if (K.Name.empty() || !O.getArray("accesses"))
    return complain("a kernel needs a name and a list of accesses");
  for (const json::Value &Need : listOf(O, "needs"))
    K.Needs.emplace_back(Need.getAsString().value_or(""));
  for (const json::Value &Each : listOf(O, "accesses")) {
    const json::Object *A = Each.getAsObject();
    unsigned V = 0;
    while (A && V <= unsigned(Verdict::Last) &&
           textOf(*A, "verdict") != name(Verdict(V)))
      ++V;
    if (!A || V > unsigned(Verdict::Last))
      return complain("an access of " + K.Name + " has no known verdict");
    K.Accesses.push_back({locationOf(*A), textOf(*A, "access"),
                          textOf(*A, "reason"), "", Verdict(V)});
    if (const json::Object *Fault = A->getObject("counterexample"))
      readCounterexample(*Fault, K);
  }
  add(std::move(K));
}

void Reader::readProblem(const json::Object &O) {
  bool HasRun = O.getString("kind") != "finding";
  Problem P{textOf(O, HasRun ? "kind" : "fault"), textOf(O, "kernel"),
            textOf(O, "source"), locationOf(O)};
  std::string Text = textOf(O, "text");
  if (P.Kind.empty() || Text.empty())
    return complain("a report needs a kind and a text");
  // A closed kernel has no line of its own.
  for (const char *Key : {"captured", "launched", "called"})
    if (P.Where.File.empty() &&
        (!P.Kernel.empty() || Key == StringRef("called")))
      P.Where = firstLineOf(O.getObject(Key));
  auto [First, Rest] = StringRef(Text).rtrim().split('\n');
  P.Headline = First.contains("gpubounds: ") ? First.split("gpubounds: ").second
               : First.contains("== gpubounds ")
                   ? First.split("== gpubounds ").second
                   : First;
  if (!HasRun && P.Kernel.empty())
    P.Kernel = kernelIn(P.Headline);
  for (StringRef Each : split(Rest, '\n'))
    if (Each.consume_front("  "); !Each.empty())
      P.Lines.push_back(Each.str());
  if (const json::Object *Object = O.getObject("object");
      Object && numberOf(*Object, "bytes") > 0)
    P.Placed = {textOf(*Object, "name"), numberOf(*Object, "offset"),
                numberOf(O, "bytes"), numberOf(*Object, "bytes")};
  // Ranks on two machines may have one process id.
  if (HasRun)
    P.Processes.insert(Path + ":" + textOf(O, "host") + ":" +
                       std::to_string(numberOf(O, "pid")));
  if (std::optional<int64_t> Rank = O.getInteger("rank");
      Rank >= 0 && Rank < INT32_MAX)
    P.Ranks.insert(*Rank);
  P.Time = O.getInteger("time_us").value_or(P.Time);
  P.NumAccesses = std::max<int64_t>(numberOf(O, "count"), 0);
  add(std::move(P));
}

void Reader::readLaunched(const json::Object &O) {
  const json::Object *Launches = O.getObject("launches");
  if (!Launches)
    return complain("a kernel of a summary needs its launches");
  LaunchedKernel &K = Into.Launched[textOf(O, "name")];
  for (const auto &[How, Count] : *Launches)
    K.Launches[How.str()] += Count.getAsUINT64().value_or(0);
  for (const json::Value &Reason : listOf(O, "reasons"))
    K.Reasons.emplace(Reason.getAsString().value_or(""));
  if (!listOf(O, "accesses").empty())
    readKernel(O);
}

void Reader::readSummary(const json::Object &O) {
  for (const json::Value &Each : listOf(O, "by_kernel"))
    if (const json::Object *K = Each.getAsObject())
      readLaunched(*K);
  const json::Object *Launches = O.getObject("launches"),
                     *Accesses = O.getObject("accesses");
  auto AreCounts = [](const json::Object *Counts) {
    return Counts && all_of(*Counts, [](const json::Object::value_type &Count) {
             return Count.second.getAsInteger() >= 0;
           });
  };
  if (!AreCounts(Launches) || !AreCounts(Accesses))
    return complain("a summary needs the counts of launches and accesses");
  for (const auto &[How, Count] : *Launches)
    Into.Launches[How.str()] += *Count.getAsInteger();
  auto HasChecked = [](const json::Object &Counts) {
    return any_of(Counts, [](const json::Object::value_type &Count) {
      return Count.first != "unchecked" && Count.first != "foreign" &&
             Count.second.getAsInteger() > 0;
    });
  };
  HasJudged |= HasChecked(*Launches) && HasChecked(*Accesses);
}

void Reader::readRecord(const json::Value &Record) {
  const json::Object *O = Record.getAsObject();
  if (!O || !O->getInteger("version"))
    return complain("this is no record of gpubounds, as it has no version");
  if (int64_t Version = numberOf(*O, "version"); Version > NewestVersion)
    return complain("the record has version " + Twine(Version) +
                    ", and needs a newer gpubounds");
  if (std::string Folder = textOf(*O, "directory"); !Folder.empty())
    Into.BuildFolders.insert(Folder);
  std::string Kind = textOf(*O, "kind");
  if (O->getArray("kernels")) {
    for (const json::Value &K : listOf(*O, "kernels"))
      readKernel(K.getAsObject() ? *K.getAsObject() : json::Object());
  } else if (Kind == "kernel") {
    readKernel(*O);
  } else if (Kind == name(ReportKind::Summary)) {
    readSummary(*O);
  } else if (const ReportKindInfo *Known = reportKindNamed(Kind);
             !Known || Known->From != ReportKindInfo::Note ||
             Known->Kind == ReportKind::KernelAbort) {
    readProblem(*O);
  }
}

void Reader::readLines(StringRef Text) {
  for (std::string_view Whole : linesOf(Text)) {
    ++Line;
    bool IsEnded = Whole.data() + Whole.size() != Text.end();
    StringRef Own = trimmed(Whole);
    if (Own.empty())
      continue;
    Expected<json::Value> Record = parseShallow(Own);
    if (Record) {
      readRecord(*Record);
      continue;
    }
    std::string Why = toString(Record.takeError());
    if (!Own.starts_with("{"))
      complain("this is not JSON; GPUBOUNDS_OPTIONS=json_path=PATH writes logs "
               "that are");
    else if (!IsEnded)
      complain("the log is cut off here, so its last record is left out",
               false);
    else
      complain("malformed JSON: " + StringRef(Why).split("]: ").second);
  }
}

void Reader::readBinary(StringRef Bytes) {
  std::vector<std::string> All = descriptorsIn(Bytes);
  // An object with only host code hides nothing, and may come with the others.
  if (All.empty())
    complain(
        Bytes.contains("__nv_relfatbin") && Bytes.contains("__gpubounds_")
            ? "its relocatable code gets its verdicts only when it runs"
            : "it has no kernel that was built with gpubounds; build it with "
              "gpubounds-nvcc, or with clang and the plugin",
        /*IsError=*/Bytes.contains("__cudaRegisterFunction"));
  std::set<std::string> Unjudged = kernelsInBinary(Bytes);
  for (std::string_view Encoded : All) {
    std::string Why;
    std::optional<Descriptor> Found = decode(Encoded, Why);
    if (!Found) {
      complain(Why);
      continue;
    }
    for (const Kernel &K :
         concat<const Kernel>(Found->Kernels, Found->Functions)) {
      JudgedKernel Own{K.Name, {K.Sites.empty() ? "" : K.Sites[0].Where.File}};
      for (const Site &S : K.Sites)
        Own.Accesses.push_back(
            {S.Where, name(S.Kind), S.Reason, S.Text, S.Result});
      add(std::move(Own));
      Unjudged.erase(K.Symbol);
    }
  }
  if (!NumErrors)
    for (const std::string &Symbol : Unjudged)
      Into.Unjudged.insert(demangle(Symbol));
}

void Reader::readFile() {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File =
      MemoryBuffer::getFileOrSTDIN(Path);
  if (!File)
    return complain(File.getError().message());
  StringRef Text = (*File)->getBuffer();
  if (Text.starts_with("\x7f"
                       "ELF") ||
      identify_magic(Text) == file_magic::archive)
    return readBinary(Text);
  if (const char *Why = whyNotText(Text))
    return complain("it is no program, library, object or log: " + Twine(Why));
  Text = trimmed(Text);
  // gpubounds verify spreads one value over many lines.
  if (trimmed(Text.ltrim().take_until(
          [](char C) { return C == '\n' || C == '\r'; })) != "{")
    return readLines(Text);
  Expected<json::Value> Whole = parseShallow(Text);
  if (Whole)
    return readRecord(*Whole);
  std::string Why = toString(Whole.takeError());
  StringRef(Why).drop_front().consumeInteger(10, Line);
  complain("malformed JSON: " + StringRef(Why).split("]: ").second);
}

bool Reader::readOnce(const std::string &File) {
  sys::fs::UniqueID Id;
  bool HasId = !sys::fs::getUniqueID(File, Id);
  if (HasId && Seen.count(Id))
    return Seen[Id];
  Path = File, Line = NumErrors = 0, HasJudged = false;
  readFile();
  if (HasId)
    Seen[Id] = HasJudged;
  Into.HasJudged |= HasJudged;
  return HasJudged;
}

void Reader::readFolder(const std::string &Folder) {
  std::vector<std::string> Files;
  std::error_code Problem;
  for (sys::fs::recursive_directory_iterator It(Folder, Problem, false), End;
       It != End && !Problem; It.increment(Problem))
    if (sys::path::extension(It->path()).equals_insensitive(".jsonl"))
      Files.push_back(It->path());
  sort(Files);
  bool HasAnyJudged = false;
  for (const std::string &File : Files)
    HasAnyJudged |= readOnce(File);
  Path = Folder, Line = NumErrors = 0;
  if (Problem)
    complain(Problem.message());
  else if (Files.empty())
    complain("it has no .jsonl file; json_path and -gpubounds-log write them");
  else if (!HasAnyJudged)
    complain("its logs show no access that was proved or checked");
}

void Reader::readAll(ArrayRef<std::string> Paths) {
  for (const std::string &Given : Paths)
    if (sys::fs::is_directory(Given))
      readFolder(Given);
    else
      readOnce(Given);
  Into.add(std::move(FromRuns), std::move(Foreseen));
  // A run may have lifted what its build did not.
  for (const JudgedKernel &K : make_second_range(Into.Kernels))
    Into.Unjudged.erase(K.Name);
  if (Into.HasJudged || Into.HasBadInput)
    return;
  Path = "gpubounds", Line = NumErrors = 0;
  complain("no input shows an access that was proved or checked");
}

} // namespace

void readInputs(ArrayRef<std::string> Paths, MergedResults &Into,
                raw_ostream &Messages) {
  Reader(Into, Messages).readAll(Paths);
}

} // namespace gpubounds
