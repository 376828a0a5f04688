// What each instruction of the asynchronous data path touches, as the PTX
// manual says. docs/hopper.md tells which rows have run on a GPU.
#pragma once

#include "Format/Descriptor.h"
#include "Ptx/Syntax.h"

namespace gpubounds {

enum class Extent : uint8_t {
  Fixed,   ///< PtxUse::Number bytes.
  Typed,   ///< What the opcode's types add up to.
  Sized,   ///< What operand PtxUse::Number says, in units of the alignment.
  Barrier, ///< Other threads may wait for it.
  Tensor,  ///< What a tensor map and a corner give in global memory.
  Box,     ///< What the instruction's tensor map gives in shared memory.
  Matrix,  ///< What a matrix descriptor gives.
};

struct PtxUse {
  Extent Size;
  AccessKind Kind;
  /// Which of the operands in brackets it is. A barrier may be missing.
  unsigned Address;
  /// Which of the opcode's state spaces it lies in. With none, it is generic.
  unsigned Space = 0;
  unsigned Alignment = 1, Number = 0;
};

struct PtxRow {
  llvm::StringRef Start;
  /// If not empty, the opcode has this modifier too.
  llvm::StringRef With;
  /// A barrier comes first, since a copy that is skipped still signals it.
  llvm::SmallVector<PtxUse, 3> Uses;
};

/// Null if the table has none for \p S, or does not know one of its modes.
const PtxRow *rowFor(const ptx::Statement &S);

} // namespace gpubounds
