// Where in the host program things happened. The texts of call sites are
// copied, as a library may be unloaded before a report names them.
#pragma once

#include "Runtime/Options.h"
#include "Runtime/Report/Stacks.h"
#include "Runtime/Requests.h"

#include <map>
#include <mutex>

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
  explicit CallSites(const RuntimeOptions &Options) : Options(Options) {}

  /// Gives the number of the first of \p Texts.
  uint32_t add(std::string_view Texts);

  /// A chain ends where its file does. So the stack is taken too, if the chain
  /// has fewer than \p Enough lines or an option asks for it.
  Place here(const abi::CallChain &Chain, unsigned Enough = 1) {
    return {Chain,
            Chain.Depth < Enough || Options.StackDepth ? keepStack() : 0};
  }
  Frames describe(const Place &P);

private:
  uint32_t keepStack();

  const RuntimeOptions &Options;
  std::mutex Lock;
  std::string All;
  std::map<std::string, uint32_t, std::less<>> Bases;
  std::map<Stack, uint32_t> StackNumbers;
  std::vector<const Stack *> Stacks;
};

} // namespace gpubounds
