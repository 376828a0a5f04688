// A script's interpreter, which takes reports in place of the process's end.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

namespace gpubounds {

class PythonBridge {
public:
  struct Calls {
    /// Gives Place::ScriptLine for the calling thread.
    uint32_t (*Locate)();
    /// Post(Task, Argument) has the interpreter look for reports soon. Any
    /// thread may call it.
    int (*Post)(void *Task, void *Argument);
    void *Task, *Argument;
  };

  void attach(const Calls &Given);
  void detach();
  bool isAttached() const { return Locate.load(std::memory_order_acquire); }

  /// It runs the script's code, so the caller must hold no lock.
  uint32_t currentLine() { return isAttached() ? askForLine() : 0; }
  /// False if there is no interpreter to take \p Record.
  bool offer(const std::string &Record);
  std::optional<std::string> take();

private:
  uint32_t askForLine();

  std::atomic<uint32_t (*)()> Locate{nullptr};
  std::mutex Lock;
  Calls Attached{};
  std::deque<std::string> Waiting;
};

} // namespace gpubounds
