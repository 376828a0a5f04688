// A script's interpreter, which takes reports in place of the process's end.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

namespace gpubounds {

class PythonBridge {
public:
  /// Post(Task, Argument) has the interpreter look for reports soon. Any thread
  /// may call it. tools/python lists these in the same order.
  struct Calls {
    int (*Post)(void *Task, void *Argument);
    void *Task, *Argument;
  };

  /// At most once.
  void attach(const Calls &Given);
  void detach();
  bool isAttached() const { return IsAttached.load(std::memory_order_acquire); }

  /// False if there is no interpreter to take \p Record.
  bool offer(const std::string &Record);
  std::optional<std::string> take();

private:
  std::atomic<bool> IsAttached{false};
  std::mutex Lock;
  Calls Attached{};
  std::deque<std::string> Waiting;
};

} // namespace gpubounds
