// Asks a script which of its tensors a pointer is. Launches thus note no
// shapes.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace gpubounds {

class ScriptTensors {
public:
  /// Writes at most \p Room bytes of text, the final zero included.
  using Describer = void (*)(uint64_t Pointer, char *Text, uint64_t Room);

  /// \p Given may be null.
  void set(Describer Given) { Ask = Given; }
  /// Empty if the script has no such tensor, or does not answer soon.
  std::string describe(uint64_t Pointer);
  /// Gives up the interpreter's lock if this thread has it, so that the script
  /// can answer. Only for a thread that will not return to the script.
  void leaveInterpreter() const;

private:
  std::atomic<Describer> Ask{nullptr};
};

} // namespace gpubounds
