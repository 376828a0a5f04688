// Finds the descriptions that no kernel was verified against.
#pragma once

#include "Tools/Verify/Compile.h"

namespace gpubounds {

class UnusedDescriptions {
public:
  /// If only \p Chosen kernels are verified, others need no definition.
  explicit UnusedDescriptions(llvm::ArrayRef<std::string> Chosen)
      : Chosen(Chosen) {}

  void add(const CompiledFile &File);
  /// An error for each. A header's counts as used if any one file used it.
  llvm::Error check() const;

private:
  using Place = std::tuple<std::string, uint32_t, uint32_t>;

  llvm::ArrayRef<std::string> Chosen;
  std::map<Place, SourceComment> Unused;
  std::set<Place> Used;
};

} // namespace gpubounds
