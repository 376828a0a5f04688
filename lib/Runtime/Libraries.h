// Finds the functions of a library that the program has called.
#pragma once

#include <map>
#include <mutex>

namespace gpubounds {

class Libraries {
public:
  /// \p Name, from the library that \p Known leads to, or null. \p File is part
  /// of that one's name. \p Name must be a literal.
  void *sibling(void *Known, const char *Name, const char *File);

private:
  std::mutex Lock;
  std::map<std::pair<void *, const char *>, void *> Found;
};

} // namespace gpubounds
