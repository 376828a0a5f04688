// Host functions that stand in for what only a GPU has. Each has the signature
// of the intrinsic, external function or inline assembly that it replaces.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

namespace cudadouble {

class Builtins {
public:
  Builtins();

  /// Takes a function's name or the text of inline assembly. Null if unknown.
  void *find(llvm::StringRef Name) const;

  template <class Fn> void add(const llvm::Twine &Name, Fn Function) {
    Table[key(Name.str())] = reinterpret_cast<void *>(+Function);
  }

private:
  static std::string key(llvm::StringRef Name);

  llvm::StringMap<void *> Table;
};

void addMath(Builtins &B);

/// Replaces the body of a function that the double cannot run.
[[noreturn]] void failUnsupported(const char *What);

} // namespace cudadouble
