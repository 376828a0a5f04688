#include "Plugin/BuildLog.h"
#include "Support/Hash.h"
#include "Support/JsonText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpubounds {

constexpr int LogVersion = 1;

static json::Object at(const Location &Where, json::Object Rest) {
  Rest["file"] = asUtf8(Where.File);
  Rest["line"] = Where.Line;
  Rest["column"] = Where.Column;
  return Rest;
}

BuildLog::BuildLog() {
  if (sys::fs::current_path(Directory))
    Directory.clear();
}

void BuildLog::add(StringRef Kind, const Location &Where, json::Object Rest) {
  Rest["version"] = LogVersion;
  Rest["kind"] = Kind;
  Rest["directory"] = asUtf8(Directory);
  raw_string_ostream(Lines) << json::Value(at(Where, std::move(Rest))) << "\n";
}

void BuildLog::addKernel(const Kernel &K, const KernelDetails &Details) {
  json::Array Needs, Accesses;
  for (const std::string &Requirement : Details.Requirements)
    Needs.push_back(asUtf8(Requirement));
  for (auto [S, Text, Reason] :
       zip(K.Sites, Details.Descriptions, Details.Reasons))
    Accesses.push_back(at(S.Where, json::Object{{"access", asUtf8(Text)},
                                                {"verdict", name(S.Result)},
                                                {"reason", asUtf8(Reason)}}));
  add("kernel", Details.Where,
      json::Object{{"name", asUtf8(K.Name)},
                   {"needs", std::move(Needs)},
                   {"accesses", std::move(Accesses)}});
}

void BuildLog::addFinding(const Location &Where, StringRef Text,
                          ArrayRef<Note> Notes) {
  std::string Words = "gpubounds: " + Text.str() + "\n";
  for (const Note &N : Notes)
    Words += "  " + N.Where.str() + ": " + N.Text + "\n";
  add("finding", Where,
      json::Object{{"fault", asUtf8(Text.split(':').first)},
                   {"text", asUtf8(Words)}});
}

Error BuildLog::write(StringRef Folder, StringRef Source,
                      StringRef Target) const {
  if (std::error_code Problem = sys::fs::create_directories(Folder))
    return createFileError(Folder, Problem);
  // A file's name may have 255 bytes, with all that is added to it.
  StringRef Start = sys::path::filename(Source).take_front(150);
  std::string Name = (Folder + "/" + Start + "." +
                      utohexstr(hash((Directory + "\n" + Source).str()), true) +
                      "." + Target + ".jsonl")
                         .str();
  return writeToOutput(Name, [&](raw_ostream &File) {
    File << Lines;
    return Error::success();
  });
}

} // namespace gpubounds
