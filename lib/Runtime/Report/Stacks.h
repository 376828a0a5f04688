// Host stacks, which are taken cheaply and get their names only for a report.
#pragma once

#include <string>
#include <vector>

namespace gpubounds {

using Stack = std::vector<void *>;

/// Up to \p Depth frames of the program, and those of gpubounds and CUDA above
/// them.
Stack currentStack(unsigned Depth);

/// Where on a thread's stack its return addresses lay. To look at those places
/// again is a hundred times quicker than to unwind.
class StackTrail {
public:
  /// That of the frames above \p Frame, which is a caller's. \p Found gets
  /// their addresses.
  StackTrail(const void *Frame, unsigned Depth, Stack &Found);
  /// For a thread that is in that same frame.
  bool isCurrent() const {
    for (auto [Slot, Return] : Marks)
      if (*Slot != Return)
        return false;
    return IsSound;
  }

private:
  std::vector<std::pair<void *const *, void *>> Marks;
  bool IsSound = true;
};

/// The first \p Most of the program's frames as "function at FILE:LINE",
/// innermost first. It runs addr2line, and without that gives modules and
/// offsets.
std::vector<std::string> symbolise(const Stack &Frames, size_t Most);

/// The file of the program or library that called CUDA, or nothing.
std::string callingLibrary(const Stack &Frames);

} // namespace gpubounds
