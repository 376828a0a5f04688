// A script's interpreter, which takes reports in place of the process's end.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace gpubounds {

class PythonBridge {
public:
  /// tools/python lists these in the same order. Most are CPython's.
  struct Calls {
    /// Gives Place::ScriptLine for a frame, negated if it is a library's.
    int64_t (*Locate)(void *Frame);
    /// Post(Task, Argument) has the interpreter look for reports soon. Any
    /// thread may call it.
    int (*Post)(void *Task, void *Argument);
    void *Task, *Argument;
    int (*Enter)();
    void (*Leave)(int State);
    void *(*CurrentFrame)();
    int (*LineOf)(void *Frame);
    /// These two give references, which Release takes back.
    void *(*CallerOf)(void *Frame);
    void *(*CodeOf)(void *Frame);
    void (*Release)(void *Object);
  };

  /// At most once.
  void attach(const Calls &Given);
  void detach();
  bool isAttached() const { return IsAttached.load(std::memory_order_acquire); }

  /// It may run the script's code, so the caller must hold no lock.
  uint32_t currentLine() { return isAttached() ? askForLine() : 0; }
  /// False if there is no interpreter to take \p Record.
  bool offer(const std::string &Record);
  std::optional<std::string> take();

private:
  uint32_t askForLine();
  int64_t lineOf(void *Frame);

  std::atomic<bool> IsAttached{false};
  std::mutex Lock;
  Calls Attached{};
  /// What Locate has given, by code and line. It holds a reference to each.
  std::map<std::pair<void *, int>, int64_t> Lines;
  std::deque<std::string> Waiting;
};

} // namespace gpubounds
