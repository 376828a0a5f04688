#include "Tools/Verify/Comments.h"
#include "Support/PlainText.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpubounds {

const SourceComment::Instance *
SourceComment::instanceFor(const Kernel &K) const {
  // With -fgpu-rdc, a static kernel's symbol gains a suffix.
  StringRef Symbol = StringRef(K.Symbol).split("__intern__").first;
  auto It = find_if(Instances, [&](auto &I) { return I.Symbol == Symbol; });
  return It == Instances.end() ? nullptr : &*It;
}

Error DescriptionLine::errorAt(size_t Offset, const Twine &Problem) const {
  std::pair<size_t, Location> Start{0, Where};
  for (const auto &Wrap : Wraps)
    if (Wrap.first <= Offset)
      Start = Wrap;
  Start.second.Column += Offset - Start.first;
  const char *Hint =
      MayBeProse.count(Start.second.Line)
          ? " (if this line is prose, put an empty one before it)"
          : "";
  return createStringError(Start.second.str() + ": " + Problem + Hint + "\n  " +
                           Text + "\n  " + std::string(Offset, ' ') + "^");
}

std::vector<StringRef> statementsIn(StringRef Text) {
  std::vector<StringRef> All;
  int Depth = 0;
  for (size_t Start = 0, I = 0; I <= Text.size(); ++I) {
    char C = I < Text.size() ? Text[I] : ';';
    Depth += (C == '(') - (C == ')');
    if (C != ';' && (C != ',' || Depth > 0))
      continue;
    if (StringRef One = Text.slice(Start, I).trim(); !One.empty())
      All.push_back(One);
    Start = I + 1, Depth = 0;
  }
  return All;
}

namespace {

constexpr StringLiteral Marker = "gpubounds";

using Tokens = SmallVector<StringRef>;

/// Names, numbers, shifts and single symbols.
Tokens tokensOf(StringRef Text) {
  Tokens All;
  while (!(Text = Text.ltrim(" \t`.")).empty()) {
    size_t Length = Text.starts_with("<<") || Text.starts_with(">>") ? 2 : 1;
    All.push_back(isWordPart(Text[0]) ? nameAt(Text) : Text.take_front(Length));
    Text = Text.drop_front(All.back().size());
  }
  return All;
}

bool isAnyOf(StringRef Token, ArrayRef<StringRef> Words) {
  return is_contained(Words, Token.lower());
}

bool isVerb(StringRef Token) {
  return isAnyOf(Token, {"holds", "is", "=", "<", ">"});
}

bool isOperator(StringRef Token) {
  return isVerb(Token) ||
         isAnyOf(Token, {"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "!",
                         "and", "or", "not", "at", "least"});
}

/// Tells a description's lines from the prose around them, by their words.
class LineJudge {
public:
  explicit LineJudge(const Names &Known) : Known(Known) {}

  /// Prose has a colon or a quote, or two words in a row that mean nothing.
  bool isProse(StringRef Text) const {
    Tokens All = tokensOf(Text);
    return Text.find_first_of(":\"@?") != StringRef::npos ||
           std::adjacent_find(All.begin(), All.end(), [&](auto A, auto B) {
             return isUnknown(A) && isUnknown(B);
           }) != All.end();
  }

  /// Whether \p Line is meant as statements, be they right or wrong.
  bool hasStatements(StringRef Line) const {
    std::vector<StringRef> All = statementsIn(Line);
    return !All.empty() &&
           (isStatement(All[0]) ||
            (!isProse(All[0]) &&
             any_of(All, [&](StringRef One) { return isStatement(One); })));
  }

  /// Whether \p Line starts in the middle of a statement.
  bool isRemainder(StringRef Line) const {
    Tokens First = tokensOf(Line.split(';').first.split(',').first);
    return any_of(Line, isAlnum) &&
           none_of(First, [&](StringRef T) { return isUnknown(T); }) &&
           (none_of(First, isVerb) ||
            (isOperator(First[0]) && !isAnyOf(First[0], {"-", "!", "not"}))) &&
           !isProse(Line);
  }

private:
  bool isUnknown(StringRef Token) const {
    return isWordPart(Token[0]) && !isDigit(Token[0]) && !Known.has(Token);
  }

  bool isStatement(StringRef Text) const {
    Tokens All = tokensOf(Text);
    auto *Verb = find_if(All, isVerb);
    auto AreWords = [](StringRef A, StringRef B) {
      return isWordPart(A[0]) && isWordPart(B[0]);
    };
    if (All.size() > 2 && Known.pointer(All[0]) && !isUnknown(All[2]) &&
        All[1].edit_distance_insensitive("holds") == 1)
      return true;
    if (Verb == All.end() || Verb == All.begin() || none_of(Text, isAlnum) ||
        std::adjacent_find(All.begin(), Verb, AreWords) != Verb)
      return false;
    // "grid is 4 thread blocks" starts too well to be passed over.
    auto *Operand = std::find_if_not(Verb, All.end(), isOperator);
    bool StartsWell = Known.has(All[0]) && Operand != All.end() &&
                      !isUnknown(*Operand) && !Known.pointer(*Operand);
    if (isProse(Text) && !StartsWell)
      return false;
    if (!isAnyOf(*Verb, {"is", "="}) || Text.contains("==") ||
        Text.contains("!=") || any_of(All, isNull))
      return true;
    // "y = a*x + y" and "y is scaled" tell what the kernel does.
    return !isUnknown(All[0]) && !Known.pointer(All[0].split('[').first);
  }

  const Names &Known;
};

/// Whether the last statement of \p Text cannot end where it does.
bool endsEarly(StringRef Text) {
  std::vector<StringRef> All = statementsIn(Text);
  Tokens Last = tokensOf(All.empty() ? "" : All.back());
  return !Last.empty() && !Text.ends_with(";") &&
         (count(Last, "(") > count(Last, ")") ||
          (!Text.ends_with(",") &&
           (none_of(Last, isVerb) || isOperator(Last.back()))));
}

/// A line of the source, and the part of it that is left to read.
struct SourceLine {
  Location Where;
  std::string Whole;
  size_t Begin = 0, End = Whole.size();

  StringRef text() const { return StringRef(Whole).slice(Begin, End); }
  void narrowTo(StringRef Part) {
    Begin = Part.trim().data() - Whole.data(), End = Begin + Part.trim().size();
  }
  DescriptionLine rest() const {
    return {{Where.File, Where.Line, uint32_t(Where.Column + Begin)},
            text().str()};
  }
};

std::vector<SourceLine> sourceLines(StringRef Text, Location Where) {
  std::vector<SourceLine> Lines;
  for (std::string_view Each : linesOf(Text)) {
    SourceLine &Line = Lines.emplace_back(SourceLine{Where, plainSpaces(Each)});
    Line.narrowTo(Line.text());
    ++Where.Line, Where.Column = 1;
  }
  return Lines;
}

/// Without the comments' own slashes and stars.
std::vector<SourceLine> commentLines(const SourceComment &Comment) {
  std::vector<SourceLine> Lines = sourceLines(Comment.Text, Comment.Where);
  bool IsInBlock = false;
  for (SourceLine &Line : Lines) {
    StringRef Text = Line.text().rtrim("\\ ");
    bool Opens = !IsInBlock && Text.starts_with("/");
    IsInBlock |= Opens && Text.starts_with("/*");
    Text = Text.drop_front(Opens && IsInBlock);
    bool IsStarred = IsInBlock;
    if (IsInBlock && Text.contains("*/")) {
      IsInBlock = false;
      if (Text.ends_with("*/"))
        Text = Text.drop_back().rtrim('*');
    }
    Text = Text.ltrim(IsStarred ? '*' : '/');
    Line.narrowTo(Opens ? Text.ltrim("!<") : Text);
  }
  return Lines;
}

/// What follows "gpubounds:", if that is the first word of \p Line.
std::optional<StringRef> afterMarker(StringRef Line) {
  Line = Line.drop_until(isAlnum);
  if (!Line.consume_front_insensitive(Marker))
    return std::nullopt;
  Line = Line.ltrim(" \t*`");
  return Line.consume_front(":") ? std::optional(Line) : std::nullopt;
}

/// Whether statements follow a marker that is misspelt or misplaced, or that
/// lacks its colon.
bool hasBrokenMarker(StringRef Line, const LineJudge &Judge) {
  constexpr unsigned MostTypos = 2;
  auto StartsStatements = [&](StringRef After) {
    // As in "gpubounds launch:".
    StringRef Tail = After.drop_until(isAlnum).drop_while(isWordPart);
    return Judge.hasStatements(
        Tail.consume_front(":") ? Tail : After.drop_until(isAlnum));
  };
  for (StringRef Rest = Line; !(Rest = Rest.drop_until(isAlpha)).empty();) {
    for (size_t Length = Marker.size() - MostTypos;
         Length <= Marker.size() + MostTypos; ++Length)
      if (StringRef After = Rest.substr(Length);
          !After.empty() && !isWordPart(After[0]) &&
          Rest.take_front(Length).edit_distance_insensitive(Marker) <=
              MostTypos &&
          StartsStatements(After))
        return true;
    Rest = Rest.drop_while(isWordPart);
  }
  return false;
}

/// Drops a remark at the end. Only prose is one: "n // 2" may mean to divide.
void dropRemark(SourceLine &Line, const LineJudge &Judge) {
  StringRef Text = Line.text();
  size_t Slashes = Text.find("//");
  if (Slashes != StringRef::npos && Judge.isProse(Text.substr(Slashes)))
    Text = Text.take_front(Slashes);
  Line.narrowTo(Text.split('#').first);
}

/// Adds a line that has no marker of its own.
void append(std::vector<DescriptionLine> &Lines, const DescriptionLine &Next,
            const LineJudge &Judge) {
  if (Lines.empty() ||
      (!endsEarly(Lines.back().Text) && !Judge.isRemainder(Next.Text)))
    return Lines.push_back(Next);
  DescriptionLine &Last = Lines.back();
  Last.Wraps.emplace_back(Last.Text.size() + 1, Next.Where);
  Last.Text += " " + Next.Text;
}

} // namespace

Expected<std::vector<DescriptionLine>>
descriptionIn(const SourceComment &Comment, const Names &Known) {
  LineJudge Judge(Known);
  std::vector<DescriptionLine> Lines;
  bool IsInside = false;
  for (SourceLine &Line : commentLines(Comment)) {
    if (std::optional<StringRef> Marked = afterMarker(Line.text())) {
      Line.narrowTo(*Marked);
      dropRemark(Line, Judge);
      Lines.push_back(Line.rest());
      IsInside = true;
      continue;
    }
    if (hasBrokenMarker(Line.text(), Judge))
      return Line.rest().errorAt(
          0, "a description starts a line of its comment, with 'gpubounds:'");
    if (!IsInside)
      continue;
    dropRemark(Line, Judge);
    StringRef Before = Lines.back().Text, Text = Line.text();
    bool MustGoOn =
        Before.empty() || Before.ends_with(",") || endsEarly(Before);
    IsInside = MustGoOn || Judge.hasStatements(Text) || Judge.isRemainder(Text);
    if (!IsInside || Text.empty())
      continue;
    append(Lines, Line.rest(), Judge);
    if (!MustGoOn)
      Lines.back().MayBeProse.insert(Line.Where.Line);
  }
  if (!Lines.empty() && all_of(Lines, [](const DescriptionLine &Line) {
        return statementsIn(Line.Text).empty();
      }))
    return Lines[0].errorAt(0, "expected a statement after 'gpubounds:'");
  return Lines;
}

std::vector<DescriptionLine>
descriptionIn(StringRef Text, const Location &Where, const Names &Known) {
  LineJudge Judge(Known);
  std::vector<DescriptionLine> Lines;
  for (SourceLine &Line : sourceLines(Text, Where)) {
    dropRemark(Line, Judge);
    if (!Line.text().empty())
      append(Lines, Line.rest(), Judge);
  }
  return Lines;
}

} // namespace gpubounds
