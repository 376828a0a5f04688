// A folder of answers that many processes share. Whatever goes wrong with it,
// an answer is only lost.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpubounds {

class DiskCache {
public:
  /// An empty \p Root is the user's own cache folder. With no \p MostBytes,
  /// nothing is kept.
  DiskCache(const std::string &Root, const char *Part, uint64_t MostBytes);

  std::optional<std::string> get(const std::string &Key) const;
  void put(const std::string &Key, const std::string &Value) const;

private:
  bool isPrivate() const;
  std::string pathOf(const std::string &Key) const;
  void trim() const;

  std::string Folder;
  uint64_t MostBytes;
};

} // namespace gpubounds
