// Host stacks, which are taken cheaply and get their names only for a report.
#pragma once

#include <string>
#include <vector>

namespace gpubounds {

using Stack = std::vector<void *>;

/// Up to \p Depth frames of the program, and those of gpubounds above them.
Stack currentStack(unsigned Depth);

/// The program's frames as "function at FILE:LINE", innermost first. It runs
/// addr2line, and without that gives modules and offsets.
std::vector<std::string> symbolise(const Stack &Frames);

} // namespace gpubounds
