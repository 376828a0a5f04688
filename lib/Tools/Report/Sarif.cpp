#include "Support/JsonText.h"
#include "Tools/Report/MergedResults.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpubounds {

static std::string uriOf(StringRef Path) {
  std::string Uri = Path.starts_with("/") ? "file://" : "";
  for (char C : Path)
    Uri += isAlnum(C) || StringRef("/-._~").contains(C)
               ? std::string(1, C)
               : "%" + toHex(StringRef(&C, 1));
  return Uri;
}

/// In SARIF, braces are placeholders, and [a](b) is a link.
static json::Object messageOf(StringRef Text) {
  std::string Plain;
  for (char C : Text) {
    if (C == '(' && StringRef(Plain).ends_with("]"))
      Plain += ' ';
    Plain.append(C == '{' || C == '}' ? 2 : 1, C);
  }
  return json::Object{{"text", asUtf8(Plain)}};
}

/// clang counts columns in bytes, which SARIF cannot. Without the source, the
/// line is taken for ASCII.
static uint32_t codePointOf(const MergedResults &All, const Location &Where) {
  uint32_t Column = std::max(Where.Column, 1u);
  std::optional<std::vector<std::string>> Lines = All.read(Where.File);
  if (!Lines || Where.Line > Lines->size())
    return Column;
  StringRef Before = StringRef((*Lines)[Where.Line - 1]).take_front(Column - 1);
  return Column - Before.starts_with("\xef\xbb\xbf") -
         count_if(Before, [](char C) { return (C & 0xc0) == 0x80; });
}

static json::Array locationsOf(const MergedResults &All,
                               const Location &Where) {
  if (Where.File.empty())
    return {};
  std::string Path = All.shortName(Where.File);
  json::Object File{{"uri", uriOf(Path)}};
  if (Path[0] != '/')
    File["uriBaseId"] = "SRCROOT";
  json::Object Physical{{"artifactLocation", std::move(File)}};
  if (Where.Line)
    Physical["region"] = json::Object{{"startLine", Where.Line},
                                      {"startColumn", codePointOf(All, Where)}};
  json::Array Locations;
  Locations.push_back(json::Object{{"physicalLocation", std::move(Physical)}});
  return Locations;
}

void printSarif(const MergedResults &All, raw_ostream &Out) {
  json::Array Results, Rules;
  std::set<std::string> Kinds;
  auto Add = [&](const std::string &Kind, StringRef Level,
                 const Location &Where, StringRef Text) {
    const ReportKindInfo *Known = reportKindNamed(Kind);
    if (Kinds.insert(Kind).second)
      Rules.push_back(json::Object{
          {"id", Kind},
          {"shortDescription",
           messageOf(Level == "note" ? "An access that gpubounds does not check"
                     : Known         ? Known->Meaning
                                     : "An illegal use of GPU memory")}});
    Results.push_back(json::Object{{"ruleId", Kind},
                                   {"level", Level},
                                   {"message", messageOf(Text)},
                                   {"locations", locationsOf(All, Where)}});
  };
  for (const Problem &P : All.inOrder())
    Add(P.Kind, "error", P.Where,
        P.Headline + "\n" + join(P.Lines, "\n") + "\n" +
            MergedResults::describeExtent(P));
  for (const JudgedKernel &K : make_second_range(All.Kernels))
    for (const JudgedAccess &A : K.Accesses)
      if (A.Result == Verdict::Unchecked)
        Add("unchecked", "note", A.Where,
            "unchecked " + A.Description + ", in " + K.Name +
                (A.Reason.empty() ? "" : ": " + A.Reason));

  json::Array Runs;
  Runs.push_back(json::Object{
      {"tool",
       json::Object{{"driver", json::Object{{"name", "gpubounds"},
                                            {"version", GPUBOUNDS_VERSION},
                                            {"rules", std::move(Rules)}}}}},
      {"originalUriBaseIds",
       json::Object{
           {"SRCROOT", json::Object{{"uri", uriOf(All.SourceRoot + "/")}}}}},
      {"invocations",
       json::Array{json::Object{{"executionSuccessful", !All.HasBadInput}}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", std::move(Results)}});
  json::OStream(Out, 2).value(json::Object{
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/"
                  "schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", std::move(Runs)}});
  Out << "\n";
}

} // namespace gpubounds
