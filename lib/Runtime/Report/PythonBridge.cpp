#include "Runtime/Report/PythonBridge.h"

#include <cstdlib>

namespace gpubounds {

void PythonBridge::attach(const Calls &Given) {
  std::lock_guard Locked(Lock);
  Attached = Given;
  IsAttached = true;
}

void PythonBridge::detach() {
  std::lock_guard Locked(Lock);
  IsAttached = false;
}

/// A call of the script's code takes longer than a launch does.
int64_t PythonBridge::lineOf(void *Frame) {
  constexpr size_t MostLines = 1 << 14;
  std::pair Key(Attached.CodeOf(Frame), Attached.LineOf(Frame));
  std::unique_lock Locked(Lock);
  auto Known = Lines.find(Key);
  int64_t Line = Known == Lines.end() ? 0 : Known->second;
  if (!Line) {
    Locked.unlock();
    Line = Attached.Locate(Frame);
    Locked.lock();
    if (Line && Lines.size() < MostLines && Lines.emplace(Key, Line).second)
      return Line;
  }
  Locked.unlock();
  Attached.Release(Key.first);
  return Line;
}

/// The innermost that is not a library's, or else the outermost.
uint32_t PythonBridge::askForLine() {
  int State = Attached.Enter();
  int64_t Line = 0;
  for (void *Frame = Attached.CurrentFrame();
       Frame && (Line = lineOf(Frame)) < 0;)
    // A frame that is running needs no reference.
    if (Frame = Attached.CallerOf(Frame); Frame)
      Attached.Release(Frame);
  Attached.Leave(State);
  // The interpreter may have looked meanwhile, where it could not raise.
  std::lock_guard Locked(Lock);
  if (isAttached() && !Waiting.empty())
    Attached.Post(Attached.Task, Attached.Argument);
  return std::abs(Line);
}

bool PythonBridge::offer(const std::string &Record) {
  std::lock_guard Locked(Lock);
  if (!isAttached())
    return false;
  Waiting.push_back(Record);
  Attached.Post(Attached.Task, Attached.Argument);
  return true;
}

std::optional<std::string> PythonBridge::take() {
  std::lock_guard Locked(Lock);
  if (Waiting.empty())
    return std::nullopt;
  std::string First = std::move(Waiting.front());
  Waiting.pop_front();
  return First;
}

} // namespace gpubounds
