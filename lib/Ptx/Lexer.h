// Cuts PTX into words, strings and marks.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gpubounds::ptx {

class Lexer {
public:
  explicit Lexer(llvm::StringRef Text) : Rest(Text) { take(); }

  /// Empty at the end. A word has its dots, and a string its quotes.
  llvm::StringRef peek() const { return Next; }
  unsigned line() const { return NextLine; }
  llvm::StringRef take();
  bool takeIf(llvm::StringRef Wanted) {
    return Next == Wanted && !take().empty();
  }

  static bool isWord(llvm::StringRef Token);

private:
  void skipBlanks();
  size_t lengthOfToken() const;

  llvm::StringRef Rest, Next;
  unsigned NextLine = 1;
};

} // namespace gpubounds::ptx
