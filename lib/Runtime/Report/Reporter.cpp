#include "Runtime/Report/Reporter.h"
#include "Runtime/Report/Output.h"
#include "Support/PlainText.h"

#include <charconv>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace gpubounds {

constexpr int JsonVersion = 1;

/// As torchrun, MPI's launchers or Slurm give it. One may be started by the
/// next, so the innermost comes first.
static std::optional<unsigned> ownRank() {
  for (const char *Name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                           "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"})
    if (const char *Text = getenv(Name)) {
      const char *End = Text + std::strlen(Text);
      unsigned Rank = 0;
      if (auto Read = std::from_chars(Text, End, Rank);
          Read.ec == std::errc() && Read.ptr == End)
        return Rank;
    }
  return std::nullopt;
}

static std::string hostName() {
  char Name[HOST_NAME_MAX + 1] = {};
  gethostname(Name, HOST_NAME_MAX);
  return Name;
}

static int64_t microsecondsNow() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch())
      .count();
}

bool Reporter::isNew(const std::string &Key) {
  std::lock_guard Locked(Lock);
  return Keys.insert(Key).second;
}

int Reporter::open(Log &L, const std::string &Path, const char *Suffix) {
  std::string Stream = plainName(Path, '-');
  if (Path.empty() || Stream == "stderr" || Path == "/dev/stderr")
    return STDERR_FILENO;
  if (Path == "-" || Stream == "stdout" || Path == "/dev/stdout")
    return STDOUT_FILENO;
  if (L.Owner == getpid())
    return L.File;
  L.Owner = getpid();
  // A device or a pipe, such as /dev/null, is no stem for a file's name.
  std::error_code Ignored;
  std::string Name = std::filesystem::is_other(Path, Ignored)
                         ? Path
                         : Path + "." + std::to_string(L.Owner) + Suffix;
  L.File =
      ::open(Name.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (L.File < 0) {
    warn("reports go to stderr, as " + Name +
         " cannot be written: " + std::strerror(errno));
    L.File = STDERR_FILENO;
  }
  return L.File;
}

void Reporter::append(Log &L, const std::string &Path, const char *Suffix,
                      const std::string &Entry, size_t RedBytes) {
  int File = open(L, Path, Suffix);
  if (print(Entry, File, RedBytes) || File == STDERR_FILENO ||
      File == STDOUT_FILENO)
    return;
  warn("reports go to stderr, as no more can be written at " + Path + ": " +
       std::strerror(errno));
  close(std::exchange(L.File, STDERR_FILENO));
  print(Entry, STDERR_FILENO, RedBytes);
}

bool Reporter::write(const Report &R, const std::string &FirstLine,
                     bool IsError, bool IsShown) {
  std::string Headline = "==" + std::to_string(getpid()) + "== " + FirstLine,
              Rest = "\n";
  for (const std::string &Line : R.Lines)
    Rest += "  " + Line + "\n";
  Json Record = Json::object();
  Record.set("version", JsonVersion).set("pid", getpid());
  std::string Host = hostName();
  Record.set("host", Host).set("time_us", microsecondsNow());
  if (std::optional<unsigned> Rank = ownRank()) {
    Record.set("rank", *Rank);
    Rest += "  in rank " + std::to_string(*Rank) + " on " + Host + "\n";
  }
  Record.set("kind", std::string(name(R.Kind)));
  Record.merge(R.Facts).set("text", Headline + Rest);
  bool IsTaken = IsError && Script.offer(Record.text());
  std::lock_guard Locked(Lock);
  if (IsShown && (!IsTaken || !Options.LogPath.empty()))
    append(Text, Options.LogPath, "", Headline + Rest,
           IsError ? Headline.size() : 0);
  if (!Options.JsonPath.empty())
    append(JsonLines, Options.JsonPath, ".jsonl", Record.text() + "\n");
  return !IsTaken;
}

std::optional<std::string> Reporter::takeForScript() {
  std::optional<std::string> Record = Script.take();
  std::lock_guard Locked(Lock);
  if (Record)
    Keys.clear();
  return Record;
}

bool Reporter::isSuppressed(const std::function<Report()> &Describe) const {
  if (Suppressed.empty())
    return false;
  Report R = Describe();
  return Suppressed.covers(name(R.Kind), R.Subjects);
}

void Reporter::add(const Report &R) {
  if (!Suppressed.covers(name(R.Kind), R.Subjects) &&
      write(R, std::string("gpubounds: ") + name(R.Kind) + R.Headline,
            /*IsError=*/true))
    HasReported = true;
}

void Reporter::note(const Report &R) {
  write(R, std::string("gpubounds ") + name(R.Kind) + ": " + R.Headline,
        /*IsError=*/false);
}

void Reporter::summarise() {
  std::call_once(SummaryOnce, [this] {
    auto [Whole, Warning] = Summarise();
    // In JSON, it tells a clean run from one that left no log.
    write(Whole, "gpubounds summary: " + Whole.Headline, /*IsError=*/false,
          /*IsShown=*/Options.Summary);
    if (Options.Summary || Warning.empty())
      return;
    std::lock_guard Locked(Lock);
    append(Text, Options.LogPath, "",
           "==" + std::to_string(getpid()) +
               "== gpubounds summary: " + Warning + "\n");
  });
}

/// Not fflush(nullptr), which would wait for a thread that is reading stdin.
static void flushOutput() {
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
}

void Reporter::haltIfAsked() {
  if (!willHalt())
    return;
  summarise();
  // No other thread's report is cut short.
  Lock.lock();
  flushOutput();
  if (Options.AbortOnError)
    std::abort();
  _exit(Options.ExitCode);
}

void Reporter::atExit() {
  summarise();
  if (!HasReported)
    return;
  if (Options.AbortOnError) {
    flushOutput();
    std::abort();
  }
  // glibc lets a handler change the status so, and still runs the other
  // handlers and flushes the program's files.
  std::exit(Options.ExitCode);
}

} // namespace gpubounds
