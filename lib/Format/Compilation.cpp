#include "Format/Compilation.h"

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

std::optional<std::vector<Texts>> unpack(const std::string &Packed) {
  std::vector<Texts> Lists;
  Texts List;
  std::string Text;
  for (size_t I = 0; I < Packed.size(); ++I) {
    bool IsMark = Packed[I] == '\\';
    char C = Packed[I += IsMark];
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

std::string encode(const CompileRequest &R) {
  return pack({{R.Name, R.Source, R.Ptx, R.WantsCubin ? "cubin" : ""},
               R.HeaderNames,
               R.Headers,
               R.NameExpressions,
               R.Options});
}

std::string encode(const CompileReply &R) {
  return pack({{R.Ptx, R.Cubin, R.Problem, R.Log}});
}

std::optional<CompileRequest> decodeRequest(const std::string &Encoded) {
  std::vector<Texts> L = unpack(Encoded).value_or(std::vector<Texts>());
  if (L.size() != 5 || L[0].size() != 4 || L[1].size() != L[2].size())
    return std::nullopt;
  return CompileRequest{L[0][0], L[0][1], L[1],    L[2],
                        L[3],    L[4],    L[0][2], !L[0][3].empty()};
}

std::optional<CompileReply> decodeReply(const std::string &Encoded) {
  std::vector<Texts> L = unpack(Encoded).value_or(std::vector<Texts>());
  if (L.size() != 1 || L[0].size() != 4)
    return std::nullopt;
  return CompileReply{L[0][0], L[0][1], L[0][2], L[0][3]};
}

} // namespace gpubounds
