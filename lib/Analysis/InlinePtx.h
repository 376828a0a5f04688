// Reads the text of inline PTX for what it does to memory.
#pragma once

#include "Format/Descriptor.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace gpubounds {

constexpr llvm::StringLiteral UsesTexture = "it uses a texture or a surface";

/// An operand of the asm statement, such as $2, or else a number.
struct PtxValue {
  std::optional<unsigned> Operand;
  int64_t Number = 0;
};

/// Whether an operand is zero, or is not.
struct PtxCondition {
  unsigned Operand;
  bool IfZero;
};

/// What wmma loads or stores: lines of elements, which lie a stride apart.
struct PtxTile {
  unsigned Lines, Width, ElementBits;

  /// \p Words are those of the instruction, or of the intrinsic's name.
  static std::optional<PtxTile> of(llvm::ArrayRef<llvm::StringRef> Words);
};

struct PtxAccess {
  AccessKind Kind = AccessKind::Read;
  bool IsShared = false; ///< The address is one in shared memory's own space.
  unsigned Address = 0;  ///< An operand.
  PtxValue Offset, Bytes;
  unsigned Alignment = 1;
  /// If not 0, a whole warp executes it, and this many lanes give an address.
  unsigned Lanes = 0;
  llvm::SmallVector<PtxCondition, 2> OnlyIf;
  /// For a tile, in place of Bytes.
  std::optional<PtxTile> Tile;
  std::optional<PtxValue> Stride;
};

struct PtxEffects {
  llvm::SmallVector<PtxAccess, 2> Accesses;
  /// Why there may be others. Empty if there are none.
  llvm::StringRef Unknown;
};

/// By output, the input that shares its register.
using TiedOperands = llvm::SmallDenseMap<unsigned, unsigned>;

/// \p Text is as LLVM holds it, with $N for operands.
PtxEffects readInlinePtx(llvm::StringRef Text,
                         const TiedOperands &Tied = TiedOperands());

} // namespace gpubounds
