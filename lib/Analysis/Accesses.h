// Finds everything in a clean copy that touches memory.
#pragma once

#include "Analysis/Provenance.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace gpubounds {

struct Access {
  /// The access is this run of instructions in one block. It is longer than
  /// one where SROA took the copy of a struct apart.
  llvm::Instruction *First = nullptr, *Last = nullptr;
  AccessKind Kind = AccessKind::Read;
  llvm::Value *Pointer = nullptr;
  llvm::Value *Length = nullptr; ///< In bytes.
  Origins From;                  ///< Unknown says why it cannot be checked.

  bool isCheckable() const { return From.Unknown.empty(); }
  std::optional<uint64_t> fixedLength() const;
};

/// A kernel's clean copy and what is known about its memory.
class KernelAccesses {
public:
  explicit KernelAccesses(llvm::Function &Clean);
  KernelAccesses(const KernelAccesses &) = delete;

  llvm::Function &Clean;
  Signature Params;
  Provenance Pointers;
  /// Dominators first. Reads of variables and parameters at fixed, valid
  /// offsets are left out.
  std::vector<Access> All;

private:
  void add(Access A);
  bool isPlainVariable(const Access &A);
};

} // namespace gpubounds
