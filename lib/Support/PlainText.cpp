#include "Support/PlainText.h"

#include <algorithm>

namespace gpubounds {

constexpr std::string_view Spaces[] = {
    " ",      "\t",     "\v",     "\f",     "\u00a0", "\u2002", "\u2003",
    "\u2007", "\u2009", "\u200b", "\u202f", "\u2060", "\u3000", "\ufeff"};

/// The length of the space that \p Text starts with, or 0.
static size_t spaceAtStart(std::string_view Text) {
  for (std::string_view Space : Spaces)
    if (Text.substr(0, Space.size()) == Space)
      return Space.size();
  return 0;
}

static size_t spaceAtEnd(std::string_view Text) {
  for (std::string_view Space : Spaces)
    if (Text.substr(Text.size() - std::min(Space.size(), Text.size())) == Space)
      return Space.size();
  return 0;
}

std::vector<std::string_view> linesOf(std::string_view Text) {
  std::vector<std::string_view> Lines;
  while (!Text.empty()) {
    Lines.push_back(Text.substr(0, Text.find_first_of("\r\n")));
    Text.remove_prefix(Lines.back().size());
    Text.remove_prefix(Text.substr(0, 2) == "\r\n" ? 2 : !Text.empty());
  }
  return Lines;
}

std::string plainSpaces(std::string_view Text) {
  std::string Plain;
  while (!Text.empty()) {
    size_t Length = spaceAtStart(Text);
    Plain += Length ? ' ' : Text[0];
    Text.remove_prefix(Length ? Length : 1);
  }
  return Plain;
}

std::string plainName(std::string_view Name, char Joiner) {
  std::string Plain;
  for (char C : Name)
    Plain += C == '-' || C == '_' || C == ' ' ? Joiner
             : C >= 'A' && C <= 'Z'           ? char(C - 'A' + 'a')
                                              : C;
  return Plain;
}

std::string_view trimmed(std::string_view Text) {
  while (size_t Length = spaceAtStart(Text))
    Text.remove_prefix(Length);
  while (size_t Length = spaceAtEnd(Text))
    Text.remove_suffix(Length);
  return Text;
}

std::string printable(std::string Text, std::string_view Kept) {
  for (char &C : Text)
    if (((C >= 0 && C < ' ') || C == '\x7f') && Kept.find(C) == Kept.npos)
      C = '?';
  return Text;
}

/// A name may hold a '#', as "buffer #2" and "C#/a.cu" do.
static bool startsComment(std::string_view Line, size_t At) {
  std::string_view After = Line.substr(At + 1);
  bool StartsWord = At == 0 || spaceAtEnd(Line.substr(0, At));
  if (Line[At] == '#')
    return At == 0 || After.empty() || spaceAtStart(After) ||
           (StartsWord && (After[0] < '0' || After[0] > '9'));
  return StartsWord && (Line[At] == ';' || Line.substr(At, 2) == "//");
}

static std::string_view withoutComment(std::string_view Line) {
  size_t End = 0;
  while (End < Line.size() && !startsComment(Line, End))
    ++End;
  return trimmed(Line.substr(0, End));
}

static std::string_view unquoted(std::string_view Text) {
  bool IsQuoted = Text.size() > 1 && Text.front() == '"' && Text.back() == '"';
  return IsQuoted ? Text.substr(1, Text.size() - 2) : Text;
}

std::vector<ListEntry> listEntries(std::string_view Text) {
  std::vector<ListEntry> Entries;
  size_t Number = 0;
  for (std::string_view Whole : linesOf(Text)) {
    ++Number;
    std::string_view Line = withoutComment(trimmed(Whole));
    if (Line.empty())
      continue;
    Entries.push_back({Number, std::string(Line)});
    if (size_t Colon = Line.find(':'); Colon != Line.npos) {
      Entries.back().Kind = plainName(trimmed(Line.substr(0, Colon)), '-');
      Entries.back().Pattern = unquoted(trimmed(Line.substr(Colon + 1)));
    }
  }
  return Entries;
}

const char *whyNotText(std::string_view Text) {
  return Text.find('\0') == Text.npos
             ? nullptr
             : "the file has NUL bytes, as UTF-16 does; save it as UTF-8";
}

} // namespace gpubounds
