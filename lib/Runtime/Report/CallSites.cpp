#include "Runtime/Report/CallSites.h"

#include <algorithm>

namespace gpubounds {

uint32_t CallSites::add(std::string_view Texts) {
  OnNew(Texts);
  std::lock_guard Locked(Lock);
  auto [It, IsNew] = Bases.try_emplace(std::string(Texts), All.size());
  if (IsNew)
    All += Texts;
  return It->second;
}

[[gnu::noinline]] uint32_t CallSites::keepStack(const void *Hint) {
  constexpr size_t MostStacks = 1 << 16, MostFrames = 1 << 12, MostAlike = 32;
  const void *Frame = __builtin_frame_address(0);
  uint64_t Key = uintptr_t(Frame) ^ uintptr_t(Hint) << 48;
  std::unique_lock Locked(Lock);
  if (auto Alike = Trails.find(Key); Alike != Trails.end())
    for (const auto &[Trail, Number] : Alike->second)
      if (Trail.isCurrent())
        return Number;

  // Unwinding takes the loader's lock.
  Locked.unlock();
  Stack Current;
  StackTrail Trail(Frame, depth(), Current);
  Locked.lock();
  auto It = StackNumbers.find(Current);
  if (It == StackNumbers.end() && Stacks.size() < MostStacks) {
    It = StackNumbers.emplace(std::move(Current), Stacks.size() + 1).first;
    Stacks.push_back(&It->first);
  }
  uint32_t Number = It == StackNumbers.end() ? 0 : It->second;
  if (Trails.size() == MostFrames)
    Trails.clear();
  auto &Alike = Trails[Key];
  if (Alike.size() == MostAlike)
    Alike.pop_back();
  Alike.emplace(Alike.begin(), std::move(Trail), Number);
  return Number;
}

const Stack *CallSites::stack(uint32_t Number) {
  std::lock_guard Locked(Lock);
  return Number && Number <= Stacks.size() ? Stacks[Number - 1] : nullptr;
}

std::string CallSites::libraryOf(uint32_t StackNumber) {
  const Stack *Taken = stack(StackNumber);
  return Taken ? callingLibrary(*Taken) : "";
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
  Locked.unlock();
  if (const Stack *Taken = stack(P.StackNumber))
    Result.Stack = symbolise(*Taken, depth());
  if (!Options.StackDepth && Result.Stack.size() <= Result.Lines.size())
    Result.Stack.clear();
  return Result;
}

} // namespace gpubounds
