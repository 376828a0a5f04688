#include "Runtime/Report/Json.h"

namespace gpubounds {

/// The length of the character that starts \p Text, or 0 if none does.
static size_t utf8Length(std::string_view Text) {
  auto Byte = [&](size_t I) { return I < Text.size() ? uint8_t(Text[I]) : 0; };
  size_t Length = Byte(0) < 0xc2   ? 0
                  : Byte(0) < 0xe0 ? 2
                  : Byte(0) < 0xf0 ? 3
                  : Byte(0) < 0xf5 ? 4
                                   : 0;
  uint32_t Code = Byte(0) & 0x7f >> Length;
  for (size_t I = 1; I < Length; ++I) {
    if ((Byte(I) & 0xc0) != 0x80)
      return 0;
    Code = Code << 6 | (Byte(I) & 0x3f);
  }
  constexpr uint32_t Least[] = {0, 0, 0x80, 0x800, 0x10000};
  return Code < Least[Length] || Code > 0x10ffff || Code >> 11 == 0xd800 >> 11
             ? 0
             : Length;
}

Json::Json(const std::string &String) : Text("\"") {
  for (std::string_view Rest = String; !Rest.empty();) {
    uint8_t First = Rest[0];
    size_t Length = First < 0x80 ? 1 : utf8Length(Rest);
    if (!Length)
      Text += "\\ufffd";
    else if (First == '\n')
      Text += "\\n";
    else if (First < ' ' || First == 0x7f)
      Text += {'\\',
               'u',
               '0',
               '0',
               char('0' + First / 16),
               "0123456789abcdef"[First % 16]};
    else
      Text.append(First == '"' || First == '\\', '\\')
          .append(Rest.substr(0, Length));
    Rest.remove_prefix(Length ? Length : 1);
  }
  Text += '"';
}

void Json::append(std::string_view Item) {
  if (Text.size() > 2 && !Item.empty())
    Text.insert(Text.size() - 1, ",");
  Text.insert(Text.size() - 1, Item);
}

Json &Json::set(const char *Key, const Json &Value) {
  append(Json(std::string(Key)).Text + ":" + Value.Text);
  return *this;
}

Json &Json::merge(const Json &Other) {
  append(std::string_view(Other.Text).substr(1, Other.Text.size() - 2));
  return *this;
}

} // namespace gpubounds
