#include "Format/Tally.h"
#include "Format/Wording.h"
#include "Support/JsonText.h"
#include "Tools/Report/MergedResults.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// The policy forbids scripts and loads, whatever gets into the page.
constexpr const char *Head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gpubounds report</title><style>
:root{color-scheme:light dark;--dim:#777;--rule:#8884}
body{font:15px/1.45 system-ui,sans-serif;max-width:72em;margin:2em auto;padding:0 1em}
h2{margin-top:1.8em} h3{font-size:1em;margin:0 0 .4em;overflow-wrap:anywhere}
pre,code,.source{font:13px/1.5 ui-monospace,monospace}
pre{white-space:pre-wrap;overflow-wrap:anywhere;margin:.5em 0} code{overflow-wrap:anywhere}
article{border:1px solid var(--rule);border-left:4px solid #d33;border-radius:4px;padding:.8em 1em;margin:1em 0}
table{border-collapse:collapse;width:100%} td,th{padding:.2em .6em;text-align:left;vertical-align:top}
.kernels td{border-top:1px solid var(--rule)} .kernels ul{margin:0;padding-left:1.1em}
.launched{table-layout:fixed} .launched th:nth-child(2){width:11em} .launched li{overflow-wrap:anywhere}
.source td{padding:0 .6em} .source td:first-child{color:var(--dim);text-align:right;width:3em;user-select:none}
.source td:nth-child(2){white-space:pre-wrap;overflow-wrap:anywhere;tab-size:4;width:55%}
.source td:nth-child(3){font:12px/1.6 system-ui,sans-serif} tr:target{outline:2px solid #d33}
summary{cursor:pointer;font-weight:600;margin:.8em 0 .3em;overflow-wrap:anywhere}
.tag{display:inline-block;padding:.05em .6em;margin:.1em 0;border-radius:1em} .dim{color:var(--dim)}
.proved{background:#2a53} .proved-at-launch{background:#28d3} .checked{background:#eb14}
.violated{background:#e334} .unchecked{background:#a5c4}
svg{width:100%;max-width:720px;display:block} svg text{font-size:12px;fill:currentColor}
</style></head><body><h1>gpubounds report</h1>
)";

/// Every text that is not the page's own goes through this.
std::string escaped(StringRef Text) {
  std::string Result;
  raw_string_ostream Out(Result);
  printHTMLEscaped(asUtf8(Text), Out);
  return Result;
}

std::string tag(Verdict V, const Twine &Text) {
  return (Twine("<span class=\"tag ") + name(V) + "\">" + Text + "</span> ")
      .str();
}

struct MarkedLine {
  Verdict Weakest = Verdict::Proved;
  bool IsFaulty = false;
  std::string Text; ///< For when the file cannot be read.
  std::set<std::string> Notes;
};

/// The verdict whose colour a way to run takes.
Verdict verdictOf(StringRef How) {
  return How == name(Ran::Original) ? Verdict::Proved
         : How == name(Ran::Residual) || How == name(Ran::Full)
             ? Verdict::Checked
             : Verdict::Unchecked;
}

class Page {
public:
  Page(const MergedResults &All, raw_ostream &Out);
  void print();

private:
  MarkedLine *mark(const Location &Where, StringRef Text);
  std::string link(const Location &Where) const;
  void printPicture(const Placement &P);
  void printProblems();
  void printLaunched(Verdict Worst, StringRef Title);
  void printReasons(const std::string &Name, const LaunchedKernel &K);
  void printKernels();
  void printUnjudged();
  void printSource(size_t Number, const std::string &Path,
                   const std::map<uint32_t, MarkedLine> &Marks);

  const MergedResults &All;
  raw_ostream &Out;
  std::map<std::string, std::map<uint32_t, MarkedLine>>
      Files; ///< By full path.
};

MarkedLine *Page::mark(const Location &Where, StringRef Text) {
  if (!Where.Line)
    return nullptr;
  MarkedLine &Line = Files[All.locate(Where.File)][Where.Line];
  if (!Text.empty())
    Line.Text = Text;
  return &Line;
}

Page::Page(const MergedResults &All, raw_ostream &Out) : All(All), Out(Out) {
  for (const JudgedKernel &K : make_second_range(All.Kernels)) {
    mark(K.Where, "");
    for (const JudgedAccess &A : K.Accesses)
      if (MarkedLine *Line = mark(A.Where, A.Source)) {
        Line->Weakest = std::max(Line->Weakest, A.Result);
        Line->Notes.insert(name(A.Result) + (": " + A.Description) +
                           (A.Reason.empty() ? "" : " (" + A.Reason + ")"));
      }
  }
  for (const Problem &P : All.inOrder())
    if (MarkedLine *Line = mark(P.Where, P.Source)) {
      Line->IsFaulty = true;
      Line->Notes.insert("fault: " + P.Kind);
    }
}

std::string Page::link(const Location &Where) const {
  auto File = Where.Line ? Files.find(All.locate(Where.File)) : Files.end();
  std::string Name = escaped(All.shortName(Where));
  if (File == Files.end())
    return Name;
  return formatv("<a href=\"#f{0}-{1}\">{2}</a>",
                 std::distance(Files.begin(), File), Where.Line, Name);
}

/// The object is to scale. What lies outside it is not, or it would not fit.
void Page::printPicture(const Placement &P) {
  constexpr double Left = 150, Width = 420, Narrowest = 6, Far = 90;
  Wide Size = std::max<int64_t>(P.ObjectBytes, 1),
       End = Wide(P.Offset) + P.Bytes;
  auto PlaceOf = [&](Wide Byte) {
    return std::clamp(Left + Width * double(Byte) / double(Size), Left - Far,
                      Left + Width + Far);
  };
  double From = PlaceOf(P.Offset), To = PlaceOf(End);
  if (P.Offset < 0)
    From = std::min({From, To - Narrowest, Left - Narrowest});
  else
    To = std::max(
        {To, From + Narrowest, End > Size ? Left + Width + Narrowest : 0});
  std::string Label =
      countOf(P.Bytes, "byte") + " at " + toString(P.Offset) + ", " +
      (P.Offset < 0 ? countOf(-Wide(P.Offset), "byte") + " before the start"
       : P.Offset == Size ? "just past the end"
       : P.Offset > Size  ? countOf(P.Offset - Size, "byte") + " past the end"
       : End > Size       ? "across the end"
                          : "inside it");
  bool IsOnLeft = From < Left + Width / 2;
  Out << formatv(
      R"(<svg viewBox="0 0 720 78" role="img" aria-label="{0}">
<path d="M20 41H700" stroke="#8886" stroke-dasharray="3 4"/>
<rect x="{1}" y="26" width="{2}" height="30" fill="#28d4" stroke="#28d"/>
<rect x="{3:f1}" y="21" width="{4:f1}" height="40" fill="#d33"/>
<text x="{5:f1}" y="14" text-anchor="{6}">{0}</text>
<text x="{1}" y="74" text-anchor="middle">0</text>
<text x="{7}" y="74" text-anchor="middle">{8}</text>
<text x="{9}" y="74" text-anchor="middle">{10}</text></svg>
)",
      Label, Left, Width, From, To - From, IsOnLeft ? From : To,
      IsOnLeft ? "start" : "end", Left + Width, P.ObjectBytes, Left + Width / 2,
      escaped(P.Object));
}

void Page::printProblems() {
  Out << "<h2>" << All.describeFaults() << "</h2>\n";
  for (const Problem &P : All.inOrder()) {
    Out << "<article><h3>" << escaped(P.Headline) << "</h3>" << link(P.Where)
        << " <span class=\"dim\">" << MergedResults::describeExtent(P)
        << "</span>\n<pre>" << escaped(join(P.Lines, "\n")) << "</pre>\n";
    if (P.Placed)
      printPicture(*P.Placed);
    Out << "</article>\n";
  }
}

void Page::printReasons(const std::string &Name, const LaunchedKernel &K) {
  constexpr size_t MostLinks = 4;
  for (const std::string &Reason : K.Reasons)
    Out << "<li>" << escaped(Reason);
  std::map<
      std::pair<Verdict, std::string>,
      SetVector<std::string, std::vector<std::string>, std::set<std::string>>>
      Links;
  for (auto It = All.Kernels.lower_bound({Name, ""});
       It != All.Kernels.end() && It->first.first == Name; ++It)
    for (const JudgedAccess &A : It->second.Accesses)
      if (A.Result == Verdict::Checked || A.Result == Verdict::Unchecked)
        Links[{A.Result, A.Reason}].insert(link({A.Where.File, A.Where.Line}));
  for (const auto &[Why, Places] : Links) {
    Out << "<li>" << name(Why.first) << ", as " << escaped(Why.second) << ": "
        << join(Places.getArrayRef().take_front(MostLinks), ", ");
    if (Places.size() > MostLinks)
      Out << " and " << Places.size() - MostLinks << " more";
  }
}

/// The kernels whose weakest launch was \p Worst, the most launched first.
void Page::printLaunched(Verdict Worst, StringRef Title) {
  std::multimap<uint64_t, const std::string *, std::greater<>> Names;
  for (const auto &[Name, K] : All.Launched) {
    Verdict Own = Verdict::Proved;
    uint64_t Total = 0;
    for (const auto &[How, Count] : K.Launches)
      Own = std::max(Own, verdictOf(How)), Total += Count;
    if (Own == Worst)
      Names.emplace(Total, &Name);
  }
  if (Names.empty())
    return;
  Out << "<details" << (Worst == Verdict::Checked ? " open" : "")
      << "><summary>"
      << tag(Worst, countOf(Names.size(), "kernel") + " " + Title)
      << "</summary><table class=\"kernels "
         "launched\"><tr><th>kernel<th>launches<th>why\n";
  for (const std::string *Name : make_second_range(Names)) {
    const LaunchedKernel &K = All.Launched.at(*Name);
    Out << "<tr><td><code>" << escaped(*Name) << "</code><td>";
    for (const auto &[How, Count] : K.Launches)
      Out << tag(verdictOf(How), Twine(Count) + "&nbsp;" + escaped(How));
    Out << "<td><ul>";
    printReasons(*Name, K);
    Out << "</ul>\n";
  }
  Out << "</table></details>\n";
}

void Page::printKernels() {
  Out << "<h2>" << countOf(All.Kernels.size(), "kernel")
      << "</h2>\n<table "
         "class=\"kernels\"><tr><th>kernel<th>accesses<th>contract\n";
  for (const JudgedKernel &K : make_second_range(All.Kernels)) {
    Out << "<tr><td><code>" << escaped(K.Name) << "</code><br>" << link(K.Where)
        << "<td>";
    std::map<Verdict, size_t> Counts;
    for (const JudgedAccess &A : K.Accesses)
      ++Counts[A.Result];
    for (auto [V, Count] : Counts)
      Out << tag(V, Twine(Count) + "&nbsp;" + name(V));
    Out << "<td><ul>";
    for (const std::string &Need : K.Needs)
      Out << "<li>" << escaped(Need);
    Out << "</ul>";
    if (K.Needs.empty())
      Out << "<span class=\"dim\">"
          << (Counts.count(Verdict::ProvedAtLaunch) ? "not in these inputs"
                                                    : "none")
          << "</span>";
    Out << "\n";
  }
  Out << "</table>\n";
}

void Page::printUnjudged() {
  Out << "<h2>" << countOf(All.Unjudged.size(), "kernel")
      << " got no checks in the build</h2>\n<ul>";
  for (const std::string &Name : All.Unjudged)
    Out << "<li><code>" << escaped(Name) << "</code>\n";
  Out << "</ul>\n";
}

void Page::printSource(size_t Number, const std::string &Path,
                       const std::map<uint32_t, MarkedLine> &Marks) {
  constexpr uint64_t Around = 4;
  std::optional<std::vector<std::string>> File = All.read(Path);
  SmallVector<StringRef> Lines;
  if (File)
    Lines.assign(File->begin(), File->end());
  if (!Lines.empty())
    Lines[0].consume_front("\xEF\xBB\xBF");

  std::set<uint64_t> Shown;
  for (uint64_t Line : make_first_range(Marks)) {
    Shown.insert(Line);
    for (uint64_t Near = Line > Around ? Line - Around : 1;
         Near <= std::min<uint64_t>(Line + Around, Lines.size()); ++Near)
      Shown.insert(Near);
  }
  Out << "<details open><summary>" << escaped(All.shortName(Path))
      << (File ? ""
               : " <span class=\"dim\">was not found; see --source-root</span>")
      << "</summary><table class=\"source\">\n";
  uint64_t Last = 0;
  for (uint64_t Line : Shown) {
    if (std::exchange(Last, Line) + 1 != Line)
      Out << "<tr><td>&vellip;<td><td>\n";
    auto It = Marks.find(Line);
    MarkedLine Marked = It == Marks.end() ? MarkedLine() : It->second;
    Out << formatv("<tr id=\"f{0}-{1}\" class=\"{2}\"><td>{1}<td>{3}<td>",
                   Number, Line,
                   Marked.Notes.empty() ? ""
                   : Marked.IsFaulty    ? name(Verdict::Violated)
                                        : name(Marked.Weakest),
                   escaped(Line <= Lines.size() ? Lines[Line - 1].rtrim()
                                                : StringRef(Marked.Text)));
    for (const std::string &Note : Marked.Notes)
      Out << "<div>" << escaped(Note) << "</div>";
    Out << "\n";
  }
  Out << "</table></details>\n";
}

void Page::print() {
  Out << Head << "<p>";
  if (!All.Kernels.empty())
    for (Verdict V : {Verdict::Proved, Verdict::ProvedAtLaunch,
                      Verdict::Checked, Verdict::Unchecked})
      Out << tag(V, Twine(All.count(V)) + " " + name(V));
  Out << "</p>\n<p class=\"dim\">";
  ListSeparator Comma;
  for (const auto &[How, Count] : All.Launches)
    Out << (How == All.Launches.begin()->first ? "Launches: " : "") << Comma
        << Count << " " << escaped(How);
  Out << "</p>\n";
  printProblems();
  if (!All.Launched.empty())
    Out << "<h2>What ran</h2>\n";
  printLaunched(Verdict::Unchecked, "ran unchecked");
  printLaunched(Verdict::Checked, "ran with checks");
  printLaunched(Verdict::Proved, "ran proved");
  if (!All.Kernels.empty())
    printKernels();
  if (!All.Unjudged.empty())
    printUnjudged();
  if (!Files.empty())
    Out << "<h2>Source</h2>\n";
  for (auto [Number, File] : enumerate(Files))
    printSource(Number, File.first, File.second);
  Out << "</body></html>\n";
}

} // namespace

void printHtml(const MergedResults &All, raw_ostream &Out) {
  Page(All, Out).print();
}

} // namespace gpubounds
