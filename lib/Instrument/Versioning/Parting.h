// Whether threads may go on in different copies of some code.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace gpubounds {

/// Which other threads an instruction involves.
enum class Meeting : uint8_t {
  None,
  /// A shuffle or a vote, which only passes values within a warp.
  Exchange,
  /// It is right in any copy, if the whole warp is in that one.
  WholeWarp,
  /// A block's barrier, or anything else.
  Unknown
};

Meeting meetingAt(const llvm::Instruction &I);

/// Whether some of a warp's threads can run to their end in another copy.
bool threadsMayPart(const llvm::Function &Clean);

} // namespace gpubounds
