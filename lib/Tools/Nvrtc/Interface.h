// What the host can see of a module, as its PTX says.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <map>
#include <set>
#include <string>

namespace gpubounds {

struct PtxInterface {
  explicit PtxInterface(llvm::StringRef Ptx);

  /// What a program that was given \p Expected would miss here, or nothing.
  std::string shortfall(const PtxInterface &Expected) const;

  std::string Target; ///< Such as sm_90a.
  struct Kernel {
    /// The size and the alignment of each.
    std::string Parameters;
    /// Those that say how it may be launched, such as .reqnctapercluster.
    std::set<std::string> Directives;
  };
  std::map<std::string, Kernel> Kernels;
  /// Each variable, with its kind of memory and its size.
  std::map<std::string, std::string> Variables;
  std::set<std::string> Used;
};

} // namespace gpubounds
