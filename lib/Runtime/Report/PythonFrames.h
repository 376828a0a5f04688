// The line of Python that a thread is at. PyTorch launches with the
// interpreter's lock released, and to take that would be slow and could
// deadlock. But a thread's frames change only when it runs them, so they are
// read as they lie in memory.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace gpubounds {

class PythonFrames {
public:
  /// \p Keep gives a number, which is not 0, for a text such as "a.py:7".
  explicit PythonFrames(std::function<uint32_t(const std::string &)> Keep)
      : Keep(std::move(Keep)) {
    findInterpreter();
  }

  /// It does nothing if there is none, or none of a version that is known.
  void findInterpreter();
  /// That of the innermost frame that is not a library's, or else of the
  /// outermost. 0 if the thread runs no Python.
  uint32_t currentLine() {
    return Known.load(std::memory_order_acquire) ? readLine() : 0;
  }

private:
  /// Offsets in CPython's structs.
  struct Layout {
    int Minor;
    size_t TopFrame;
    int ThenAt; ///< If not negative, TopFrame leads to a struct that holds it.
    size_t Caller, Code, Instruction;
  };
  struct CodeFacts {
    uint64_t Print = 0;
    bool IsLibrary = false, HasNoFile = false, IsCompiled = false;
    /// Numbers of texts, sorted by instruction. Python takes time in proportion
    /// to a function's length to find a line, and torch.compile writes long
    /// ones.
    std::vector<std::pair<uint64_t, uint32_t>> Lines;
    std::string File;
  };

  uint32_t readLine();
  uint64_t fingerprint(const char *Code) const;
  CodeFacts &factsOf(const char *Code);
  uint32_t lineOf(const char *Frame, const char *Code, CodeFacts &Facts);
  bool isLibrary(const std::string &File);

  const std::function<uint32_t(const std::string &)> Keep;
  std::atomic<const Layout *> Known{nullptr};
  int (*IsRunning)() = nullptr;
  const char *(*OwnThread)() = nullptr;
  int (*LineOfFrame)(const void *) = nullptr;
  int (*LineOfOffset)(const void *Code, int) = nullptr;
  ptrdiff_t (*LengthOf)(const void *Text) = nullptr;
  uint32_t (*CharacterOf)(const void *Text, ptrdiff_t) = nullptr;
  const char *CodeType = nullptr;
  size_t TypeAt = 0, FileAt = 0, LineTableAt = 0, FirstLineAt = 0;

  static constexpr unsigned LibraryBits = 11;
  /// Most frames are a library's, whose code stays. These are passed over with
  /// no look at their code.
  std::array<const void *, 1 << LibraryBits> LibraryCode{};
  std::mutex Lock;
  std::unordered_map<const void *, CodeFacts> Codes;
  std::map<std::string, bool> Libraries;
};

} // namespace gpubounds
