#include "Runtime/Report/Interpreter.h"

namespace gpubounds {

void Interpreter::attach(const Calls &Given) {
  std::lock_guard Guard(Lock);
  Attached = Given;
  Locate = Given.Locate;
}

void Interpreter::detach() {
  std::lock_guard Guard(Lock);
  Locate = nullptr;
}

uint32_t Interpreter::askForLine() {
  uint32_t (*Ask)() = Locate;
  uint32_t Line = Ask ? Ask() : 0;
  // The interpreter may have looked meanwhile, where it could not raise.
  std::lock_guard Guard(Lock);
  if (isAttached() && !Waiting.empty())
    Attached.Post(Attached.Task, Attached.Argument);
  return Line;
}

bool Interpreter::offer(const std::string &Record) {
  std::lock_guard Guard(Lock);
  if (!isAttached())
    return false;
  Waiting.push_back(Record);
  Attached.Post(Attached.Task, Attached.Argument);
  return true;
}

std::optional<std::string> Interpreter::take() {
  std::lock_guard Guard(Lock);
  if (Waiting.empty())
    return std::nullopt;
  std::string First = std::move(Waiting.front());
  Waiting.pop_front();
  return First;
}

} // namespace gpubounds
