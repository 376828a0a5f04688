#include "Runtime/Report/CallSites.h"

namespace gpubounds {

uint32_t CallSites::add(std::string_view Texts) {
  std::lock_guard Guard(Lock);
  auto [It, IsNew] = Bases.try_emplace(std::string(Texts), All.size());
  if (IsNew)
    All += Texts;
  return It->second;
}

std::vector<std::string> CallSites::describe(const abi::CallChain &Chain) {
  constexpr uint32_t MostFrames = 4;
  std::lock_guard Guard(Lock);
  std::vector<std::string> Frames;
  for (uint32_t I = 1; I <= std::min(Chain.Depth, MostFrames); ++I)
    if (uint32_t Site =
            Chain.Sites[(Chain.Depth - I) % abi::CallChain::Capacity];
        Site < All.size())
      Frames.emplace_back(&All[Site]);
  return Frames;
}

} // namespace gpubounds
