#include "Ptx/Lexer.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpubounds::ptx {

static bool isInWord(char C) {
  return isAlnum(C) || C == '_' || C == '$' || C == '%' || C == '.';
}

bool Lexer::isWord(StringRef Token) {
  return !Token.empty() && isInWord(Token[0]);
}

void Lexer::skipBlanks() {
  StringRef Before = Rest;
  while (!(Rest = Rest.ltrim()).empty()) {
    if (Rest.starts_with("//"))
      Rest = Rest.substr(Rest.find('\n'));
    else if (Rest.consume_front("/*"))
      Rest = Rest.split("*/").second;
    else
      break;
  }
  NextLine += Before.drop_back(Rest.size()).count('\n');
}

size_t Lexer::lengthOfToken() const {
  size_t End = 1;
  if (Rest.starts_with("\"")) {
    while (End < Rest.size() && Rest[End] != '"' && Rest[End] != '\n')
      End += Rest[End] == '\\' ? 2 : 1;
    return End + 1;
  }
  while (isWord(Rest) && End < Rest.size()) {
    // 1.5e-3 is one number, and 0x1e-3 is two.
    bool IsExponent = isDigit(Rest[0]) && toLower(Rest[End - 1]) == 'e' &&
                      (Rest[End] == '-' || Rest[End] == '+') &&
                      (Rest[1] == '.' || isDigit(Rest[1]) || End == 2);
    if (Rest.substr(End).starts_with("::"))
      End += 2;
    else if (isInWord(Rest[End]) || IsExponent)
      ++End;
    else
      break;
  }
  return End;
}

StringRef Lexer::take() {
  skipBlanks();
  StringRef Taken = std::exchange(Next, Rest.take_front(lengthOfToken()));
  Rest = Rest.drop_front(Next.size());
  return Taken;
}

} // namespace gpubounds::ptx
