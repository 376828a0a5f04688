#include "Runtime/Report/PythonBridge.h"

namespace gpubounds {

void PythonBridge::attach(const Calls &Given) {
  std::lock_guard Locked(Lock);
  Attached = Given;
  Locate = Given.Locate;
}

void PythonBridge::detach() {
  std::lock_guard Locked(Lock);
  Locate = nullptr;
}

uint32_t PythonBridge::askForLine() {
  uint32_t (*Ask)() = Locate;
  uint32_t Line = Ask ? Ask() : 0;
  // The interpreter may have looked meanwhile, where it could not raise.
  std::lock_guard Locked(Lock);
  if (isAttached() && !Waiting.empty())
    Attached.Post(Attached.Task, Attached.Argument);
  return Line;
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
