// How the host made the pointers of the launches that it captured. A graph is
// given bounds only later, and its nodes keep nothing but values.
#pragma once

#include "Format/Abi.h"
#include "Format/Descriptor.h"
#include "Runtime/Driver.h"

#include <map>

namespace gpubounds {

class CapturedOrigins {
public:
  using Origins = std::vector<abi::PointerOrigin>;

  void note(CapturedNode Made, const Kernel &K, void **Arguments,
            const Origins &Of);
  /// None if the program has given the node another launch since.
  Origins find(CUgraphNode Node, const Kernel &K, void **Arguments);
  void forget(CUgraph Graph);

private:
  struct Launch {
    CUgraph Graph;
    const Kernel *Of;
    std::vector<Wide> Fields;
    Origins Pointers;
  };

  std::mutex Lock;
  std::map<CUgraphNode, Launch> Launches;
};

} // namespace gpubounds
