// Which parts of its object an access must stay in.
#pragma once

#include "Analysis/Provenance.h"
#include "Normalize/Parts.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace gpubounds {

/// A part of an object that has bounds of its own, such as an array in a
/// struct.
struct SubObject {
  llvm::Value *Entry; ///< A pointer into the same object.
  llvm::Value *Into;  ///< The bytes from the part's start to that pointer.
  llvm::Value *Bytes; ///< Null if it goes on to the object's end.
  llvm::StringRef Name;
  uint64_t ElementBytes = 0;
};

class SubObjectFinder {
public:
  SubObjectFinder(llvm::Function &Clean, Provenance &Pointers);

  /// The innermost comes first. \p IsBlock is for a copy or a fill, which has
  /// no type. It may add unused phis, selects and steps to the function.
  llvm::SmallVector<SubObject, 1>
  around(llvm::Value *Pointer, std::optional<uint64_t> Length, bool IsBlock);

private:
  /// What is done with a pointer on its way to the access.
  struct Usage {
    /// The largest type that it is taken for, and the length of a block.
    uint64_t Widest = 0, BlockBytes = 0;
    /// The largest array that it is taken for.
    uint64_t LongestArray = 0;
    bool MovesByBytes = false;
    /// It is only subscripted, and has members selected.
    bool IsDirect = true;

    void pass(llvm::Value *Step, const Derivation &D);
    bool isBoundBy(const PartMark &Mark) const;
  };
  /// The marks where the ways into a phi or a select start.
  struct Sources {
    llvm::SmallSetVector<llvm::Value *, 2> Marks;
    bool HasOthers = false;
  };

  Sources sourcesOf(llvm::Value *Merge, Usage &How);
  SubObject merged(llvm::Value *Pointer, const Sources &From, const Usage &How,
                   llvm::DenseMap<llvm::Value *, SubObject> &Known);

  Provenance &Pointers;
  /// All that may follow from a mark.
  llvm::DenseSet<llvm::Value *> AfterMarks;
  std::map<std::pair<llvm::Value *, std::vector<llvm::Value *>>, SubObject>
      Merges;
};

} // namespace gpubounds
