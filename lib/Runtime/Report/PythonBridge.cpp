#include "Runtime/Report/PythonBridge.h"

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
