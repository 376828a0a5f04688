// When the threads of a warp may be in different copies of a kernel.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpubounds {

bool threadsMayPart(const llvm::Function &Clean);

} // namespace gpubounds
