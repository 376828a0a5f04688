// Where in the host program things happened. The texts of call sites are
// copied, as a library may be unloaded before a report names them.
#pragma once

#include "Runtime/Options.h"
#include "Runtime/Report/PythonFrames.h"
#include "Runtime/Report/ScriptTensors.h"
#include "Runtime/Report/Stacks.h"
#include "Runtime/Requests.h"

#include <map>
#include <mutex>
#include <unordered_map>

namespace gpubounds {

/// Cheap to copy. It is empty if nothing is known.
struct Place {
  abi::CallChain Chain{};
  uint32_t StackNumber = 0;
  uint32_t ScriptLine = 0; ///< One more than the number of its text, or 0.
};

/// A place in words, innermost first.
struct Frames {
  std::vector<std::string> Lines;
  /// Empty unless it tells more than the lines.
  std::vector<std::string> Stack;
  bool EndsInScript = false; ///< The last line is an interpreter's.
};

class CallSites {
public:
  /// \p OnNew is told of the texts that are added.
  CallSites(const RuntimeOptions &Options,
            std::function<void(std::string_view)> OnNew)
      : Options(Options), OnNew(std::move(OnNew)) {}

  /// Gives the number of the first of \p Texts.
  uint32_t add(std::string_view Texts);

  /// A chain ends where its file does. So the stack is taken too, if the chain
  /// has fewer than \p Enough lines and there is no line of Python, or if an
  /// option asks for it. \p Hint only tells apart calls of the same depth.
  Place here(const abi::CallChain &Chain, unsigned Enough = 1,
             const void *Hint = nullptr) {
    uint32_t Script = Python.currentLine();
    bool IsVague = Chain.Depth < Enough && !Script;
    return {Chain, IsVague || Options.StackDepth ? keepStack(Hint) : 0, Script};
  }
  /// Gives a Place::StackNumber.
  uint32_t keepStack(const void *Hint);
  Frames describe(const Place &P);
  /// The file of the code that called CUDA there, or nothing.
  std::string libraryOf(uint32_t StackNumber);
  PythonFrames &python() { return Python; }
  ScriptTensors &tensors() { return Tensors; }

private:
  const Stack *stack(uint32_t Number);
  unsigned depth() const {
    return Options.StackDepth ? Options.StackDepth : 12;
  }

  const RuntimeOptions &Options;
  const std::function<void(std::string_view)> OnNew;
  ScriptTensors Tensors;
  PythonFrames Python{[this](const std::string &Text) {
    return add({Text.c_str(), Text.size() + 1}) + 1;
  }};
  std::mutex Lock;
  std::string All;
  std::map<std::string, uint32_t, std::less<>> Bases;
  std::map<Stack, uint32_t> StackNumbers;
  std::vector<const Stack *> Stacks;
  /// By frame and hint, the latest first.
  std::unordered_map<uint64_t, std::vector<std::pair<StackTrail, uint32_t>>>
      Trails;
};

} // namespace gpubounds
