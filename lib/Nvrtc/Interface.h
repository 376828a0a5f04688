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
  /// Each kernel, with the sizes of its parameters.
  std::map<std::string, std::string> Kernels;
  std::set<std::string> Variables, Used;
};

} // namespace gpubounds
