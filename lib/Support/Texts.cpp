#include "Support/Texts.h"

namespace gpubounds {

// A backslash starts each mark: the end of a text or of a list, a NUL, or
// itself.
constexpr char TextEnd = ',', ListEnd = ';', Nul = '0';

std::string pack(const std::vector<Texts> &Lists) {
  std::string Packed;
  for (const Texts &List : Lists) {
    for (const std::string &Text : List) {
      for (char C : Text)
        Packed.append(!C || C == '\\', '\\').push_back(C ? C : Nul);
      Packed += {'\\', TextEnd};
    }
    Packed += {'\\', ListEnd};
  }
  return Packed;
}

std::optional<std::vector<Texts>> unpack(std::string_view Packed) {
  std::vector<Texts> Lists;
  Texts List;
  std::string Text;
  for (size_t I = 0; I < Packed.size(); ++I) {
    bool IsMark = Packed[I] == '\\';
    I += IsMark;
    if (I == Packed.size())
      return std::nullopt;
    char C = Packed[I];
    if (!IsMark || C == '\\' || C == Nul)
      Text += IsMark && C == Nul ? '\0' : C;
    else if (C == TextEnd)
      List.emplace_back().swap(Text);
    else if (C == ListEnd && Text.empty())
      Lists.emplace_back().swap(List);
    else
      return std::nullopt;
  }
  return Text.empty() && List.empty() ? std::optional(Lists) : std::nullopt;
}

} // namespace gpubounds
