// The special registers through which a kernel reads its launch's shape.
#pragma once

#include "Support/Expr.h"

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace gpubounds {

/// Which of the thread's and the launch's dimensions \p V reads, if any.
std::optional<Input> dimensionReadBy(const llvm::Value *V);

/// Whether \p V reads a special register that a thread never sees change.
bool isFixedRegister(const llvm::Value *V);

/// The only size of a block along \p Axis with which \p Kernel can be launched,
/// or 0.
unsigned requiredThreads(const llvm::Function &Kernel, unsigned Axis);

} // namespace gpubounds
