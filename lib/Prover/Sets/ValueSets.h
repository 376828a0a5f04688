// Works out, thread by thread, the few values that an integer can have. That is
// exact about swizzles, packed descriptors and counters that wrap at a stage,
// which polynomials are not.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/GlobalVariable.h"

#include <vector>

namespace gpubounds {

struct ValueSet {
  enum Form : uint8_t {
    Listed,
    Any,
    Undefined, ///< After an overflow, not even a mask limits it.
  };
  Form Kind = Listed;
  /// In rising order. With none, no thread gets here.
  llvm::SmallVector<uint64_t, 1> Members;

  bool mayBe(uint64_t Number) const;
  uint64_t most() const { return Members.empty() ? 0 : Members.back(); }
  void insert(uint64_t Number);
  /// Whether that changed it.
  bool join(const ValueSet &Other);
};

/// A pointer's value is its offset into one shared variable.
class ValueSets {
public:
  /// Follows \p Wanted, and what they are computed from.
  ValueSets(llvm::Function &Clean, const llvm::GlobalVariable &Variable,
            llvm::ArrayRef<llvm::Value *> Wanted);

  /// For the block of that rank, in which the variable starts there. False once
  /// that has taken too long.
  bool evaluate(unsigned Rank, uint32_t Start);

  const ValueSet &of(llvm::Value *V, unsigned Thread) const {
    return at(Numbers.at(V), Thread);
  }
  /// 1 if it is the same for all values of threadIdx.x.
  unsigned threadsFor(llvm::Value *V) const {
    return Slots[Numbers.at(V)].Sets.size();
  }
  /// Whether it depends on the arguments of evaluate.
  bool isPlaced(llvm::Value *V) const { return Slots[Numbers.at(V)].IsPlaced; }

  /// The sets hold only if the block has one dimension.
  bool NeedsFlatBlock = false;

private:
  struct Source {
    unsigned Slot;
    /// What the conditions on the way leave of it.
    std::optional<llvm::ConstantRange> Allowed;
  };
  struct Slot {
    llvm::Value *V;
    llvm::SmallVector<Source, 2> From;
    bool Varies = false, IsPlaced = false;
    std::vector<ValueSet> Sets;
    /// What its instruction alone tells.
    std::optional<ValueSet> Loose;
    unsigned NumChanges = 0;
    uint64_t ChangedAt = 0, ComputedAt = 0;
  };

  const ValueSet &at(unsigned Number, unsigned Thread) const {
    const Slot &S = Slots[Number];
    return S.Sets[S.Varies ? Thread : 0];
  }
  void collect(llvm::ArrayRef<llvm::Value *> Wanted);
  void link(Slot &S);
  ValueSet read(const Source &From, unsigned Thread) const;
  ValueSet ofLeaf(llvm::Value *V, unsigned Thread) const;
  ValueSet ofShuffle(const Slot &S, unsigned Thread) const;
  ValueSet ofOperation(const Slot &S, unsigned Thread);
  ValueSet compute(const Slot &S, unsigned Thread);
  const ValueSet &loosely(Slot &S);
  bool update(Slot &S);

  llvm::Function &Clean;
  const llvm::GlobalVariable &Variable;
  llvm::AssumptionCache Assumed;
  llvm::LazyValueInfo Ranges;
  unsigned NumThreads;
  /// Whether threadIdx.x tells a thread's warp and lane.
  bool HasWholeWarps;
  /// Outside loops, each follows those that it is computed from.
  std::vector<Slot> Slots;
  llvm::DenseMap<llvm::Value *, unsigned> Numbers;
  unsigned OwnRank = 0;
  uint32_t Address = 0;
  uint64_t Clock = 0;
  int64_t StepsLeft;
};

} // namespace gpubounds
