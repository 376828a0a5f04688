// The texts of host call sites. They are copied, as a library may be unloaded
// before a report names them.
#pragma once

#include "Contract/Abi.h"

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace gpubounds {

class CallSites {
public:
  /// Gives the number of the first of \p Texts.
  uint32_t add(std::string_view Texts);
  /// Innermost first.
  std::vector<std::string> describe(const abi::CallChain &Chain);

private:
  std::mutex Lock;
  std::string All;
  std::map<std::string, uint32_t, std::less<>> Bases;
};

} // namespace gpubounds
