// Text as people save and type it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpubounds {

/// Splits at LF, CR LF and CR.
std::vector<std::string_view> linesOf(std::string_view Text);

/// \p Text with ' ' for each of Unicode's other spaces.
std::string plainSpaces(std::string_view Text);

/// In lower case, and with \p Joiner for each '-', '_' or ' '.
std::string plainName(std::string_view Name, char Joiner);

/// Without spaces of any kind, or a byte order mark, at its ends.
std::string_view trimmed(std::string_view Text);

/// With '?' for each control character that is not among \p Kept, so that
/// users' text cannot drive a terminal.
std::string printable(std::string Text, std::string_view Kept = "\t");

/// A line of a suppression file or of an ignore list, without its comment.
struct ListEntry {
  size_t Line = 0;
  std::string Text;
  /// What stands before and after the colon. Both are empty if there is none.
  std::string Kind, Pattern;
};

/// Leaves out the lines that hold only a comment or nothing.
std::vector<ListEntry> listEntries(std::string_view Text);

/// Why \p Text cannot be read as text at all, or null.
const char *whyNotText(std::string_view Text);

} // namespace gpubounds
