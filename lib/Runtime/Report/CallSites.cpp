#include "Runtime/Report/CallSites.h"

namespace gpubounds {

uint32_t CallSites::add(std::string_view Texts) {
  std::lock_guard Locked(Lock);
  auto [It, IsNew] = Bases.try_emplace(std::string(Texts), All.size());
  if (IsNew)
    All += Texts;
  return It->second;
}

uint32_t CallSites::keepStack() {
  constexpr size_t MostStacks = 1 << 16, UsualDepth = 8;
  Stack Current =
      currentStack(Options.StackDepth ? Options.StackDepth : UsualDepth);
  std::lock_guard Locked(Lock);
  if (auto It = StackNumbers.find(Current); It != StackNumbers.end())
    return It->second;
  if (Stacks.size() == MostStacks)
    return 0;
  Stacks.push_back(&StackNumbers.emplace(std::move(Current), Stacks.size() + 1)
                        .first->first);
  return Stacks.size();
}

Frames CallSites::describe(const Place &P) {
  constexpr uint32_t MostLines = 4;
  std::unique_lock Locked(Lock);
  Frames Result;
  for (uint32_t I = 1; I <= std::min(P.Chain.Depth, MostLines); ++I)
    if (uint32_t Site =
            P.Chain.Sites[(P.Chain.Depth - I) % abi::CallChain::Capacity];
        Site < All.size())
      Result.Lines.emplace_back(&All[Site]);
  Result.EndsInScript = P.ScriptLine && P.ScriptLine <= All.size();
  if (Result.EndsInScript)
    Result.Lines.emplace_back(&All[P.ScriptLine - 1]);
  if (!P.StackNumber || P.StackNumber > Stacks.size())
    return Result;
  const Stack &Taken = *Stacks[P.StackNumber - 1];
  Locked.unlock();
  Result.Stack = symbolise(Taken);
  if (Options.StackDepth)
    Result.Stack.resize(
        std::min<size_t>(Result.Stack.size(), Options.StackDepth));
  else if (Result.Stack.size() <= Result.Lines.size())
    Result.Stack.clear();
  return Result;
}

} // namespace gpubounds
