// Translates a clean copy into polynomials and facts about them.
//
// Each integer or pointer gets a polynomial that is congruent to its bits, as
// wrapping arithmetic keeps it. Reading those bits as a number raises an
// obligation: that the polynomial is in the type's range at that point. The
// encoder proves nothing. It assumes that each obligation can be met, and is
// run again without the assumptions that failed.
#pragma once

#include "Analysis/Accesses.h"
#include "Prover/Contracts/Atoms.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

#include <set>

namespace gpubounds {

/// The guards that hold somewhere: some of its own, and its parent's.
struct Scope {
  const Scope *Parent = nullptr;
  Facts Guards;
};

/// A block, or the edge from it to Next.
struct ProgramPoint {
  const llvm::BasicBlock *Block = nullptr, *Next = nullptr;
  /// If it is not null, only the threads in Block for which this is true.
  llvm::Value *Predicate = nullptr;
  /// If it is not null, only those of them that meet this scope's guards too.
  const Scope *Narrowed = nullptr;

  ProgramPoint(const llvm::BasicBlock *Block,
               const llvm::BasicBlock *Next = nullptr)
      : Block(Block), Next(Next) {}
  /// Where \p A is made.
  explicit ProgramPoint(const Access &A)
      : Block(A.First->getParent()), Predicate(A.Predicate) {}

  using Key =
      std::tuple<const void *, const void *, const void *, const void *>;
  Key key() const { return {Block, Next, Predicate, Narrowed}; }
};

/// What the encoder assumes of a value, and can do without.
enum class Assumption : uint8_t { FitsSigned, FitsUnsigned, NotNegative };
using Assumptions = std::set<std::pair<const llvm::Value *, Assumption>>;

/// Slack >= 0 whenever a thread is at Where, and all the Parts are met.
struct Obligation {
  Polynomial Slack;
  ProgramPoint Where{nullptr};
  ObligationSet Parts;
  /// What to give up if it fails.
  Assumptions RaisedBy;
  /// A guess that only adds a fact. It must not narrow the contract.
  bool IsGuess = false;
  /// Right launches meet it, although no sample does.
  bool IsExpected = false;
};

/// A polynomial that is right if its needs are met.
struct Term {
  Polynomial Value;
  ObligationSet Needs;
  /// Results of signed operations on the way, with their widths. Should one
  /// overflow, the optimised kernel may compute anything.
  std::vector<std::pair<Polynomial, unsigned>> Signed;
};

/// An access, as the threads make it whose pointer leads to one object.
struct Side {
  unsigned Object;
  ProgramPoint Where;
  /// It is zero for them, and turns a chosen pointer into the one that it was.
  Term Shift{};
  /// Whether something is known of which threads those are.
  bool IsGuarded = true;
};

class PolynomialEncoder {
public:
  PolynomialEncoder(KernelAccesses &Kernel,
                    const llvm::DominatorTree &Dominators,
                    const llvm::LoopInfo &Loops, const Assumptions &GivenUp);

  /// Together they cover all threads. None if they cannot be told apart.
  std::vector<Side> sidesOf(const Access &A);
  /// What must hold for \p A to be in bounds on one side.
  ObligationSet staysInside(const Access &A, const Side &On);
  /// The same if it ends \p End bytes into its one object, or \p More after.
  ObligationSet endsInside(const Access &A, Wide End, llvm::Value *More);
  ObligationSet hasClusterOf(unsigned Least, unsigned Unit);
  ObligationId hasFlatBlock();
  /// Whether a guard holds a part of \p A's index below a loaded number.
  bool isLimitedByData(const Access &A, const Side &On);
  /// The bytes from where \p Pointer enters \p Object to \p Pointer.
  Term offsetIn(unsigned Object, llvm::Value *Pointer, ProgramPoint Where);
  /// The number that \p V holds at \p Where.
  Term read(llvm::Value *V, bool IsSigned, ProgramPoint Where);
  /// \p V, with its signed operations turned into needs.
  Term settled(llvm::Value *V, ProgramPoint Where);

  ObligationId require(const Polynomial &Slack, ProgramPoint Where,
                       bool IsGuess = false);
  const Scope &scopeAt(ProgramPoint Where);

  AtomTable Atoms;
  std::deque<Obligation> Needs;

private:
  class Algebra;

  // PolynomialEncoder.cpp: straight-line code.
  Term term(llvm::Value *V);
  Term encode(llvm::Value *V);
  Term encodeInstruction(llvm::Instruction &I);
  std::optional<Term> withLowBitsChanged(llvm::Instruction &I);
  std::optional<Term> withoutClamp(llvm::Instruction &I);
  Polynomial input(Input Source);
  Term unknown(llvm::Value *V, std::optional<Interval> Range = std::nullopt);
  Term settle(Term T, ProgramPoint Where);
  Polynomial wrap(const Polynomial &P, unsigned Bits, bool IsSigned);
  void rely(Term &T, const Polynomial &Slack, ProgramPoint Where,
            llvm::Value *About, Assumption Kind);
  unsigned bitsOf(const llvm::Value *V) const;
  const llvm::BasicBlock *blockOf(const llvm::Value *V) const;
  unsigned levelAt(const llvm::Value *V) const;

  // EncodeGuards.cpp: conditions and the values that they choose.
  Facts edgeGuards(const llvm::BasicBlock *From, const llvm::BasicBlock *To);
  Facts guardsInto(const llvm::PHINode &Phi, unsigned Incoming);
  void assumeEquals(llvm::Value *V, const llvm::APInt &Constant, bool IsEqual,
                    ProgramPoint Where, Facts &Out, unsigned Depth);
  void assume(llvm::Value *Condition, bool IsTrue, ProgramPoint Where,
              Facts &Out, unsigned Depth = 0);
  void assumeComparison(llvm::CmpInst::Predicate Predicate, llvm::Value *Left,
                        llvm::Value *Right, ProgramPoint Where, Facts &Out);
  Term encodeMerge(llvm::PHINode &Phi);
  Term encodeSelect(llvm::Instruction &I, llvm::Value *Condition, Term IfTrue,
                    Term IfFalse);
  Term choose(llvm::Instruction &I, std::vector<Case> Cases,
              ObligationSet Needed);
  std::optional<Term> commonValue(std::vector<Case> &Cases,
                                  ObligationSet &Needed);
  bool isCounter(AtomId Id) const;
  bool isMerge(const llvm::PHINode &Phi) const;

  // EncodeReciprocals.cpp: divisions that the host has prepared.
  void findDivisors();
  std::optional<Term> asQuotient(llvm::Instruction &I);

  // EncodeSides.cpp: pointers that are chosen among objects.
  llvm::Instruction *choiceBehind(llvm::Value *Pointer);
  bool addSides(llvm::Value *Pointer, const Side &Outer, std::vector<Side> &All,
                unsigned Depth);

  // EncodeLoops.cpp: values that are carried around a loop.
  Term encodeCarried(llvm::PHINode &Phi);
  std::optional<Term> stepOf(llvm::PHINode &Phi, const llvm::Loop &L);
  Polynomial counterOf(const llvm::Loop &L);
  void boundCounter(const llvm::Loop &L);
  void boundByEquality(const llvm::Loop &L);
  void boundByWholeRounds(const llvm::Loop &L, const Fact &Stays);
  void guessTested(AtomId Self, const llvm::Loop &L);
  void guessMonotone(llvm::PHINode &Phi, AtomId Self, const llvm::Loop &L);
  void finishLoops();

  KernelAccesses &Kernel;
  const llvm::DominatorTree &Dominators;
  const llvm::LoopInfo &Loops;
  const Assumptions &GivenUp;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Levels;
  bool IsReducible = true;
  unsigned Nesting = 0, MergeNesting = 0;
  std::map<const llvm::Value *, Term> Terms;
  std::map<std::tuple<Polynomial, ProgramPoint::Key, bool>, ObligationId>
      KnownNeeds;
  std::deque<Scope> Scopes;
  llvm::DenseMap<ProgramPoint::Key, const Scope *> ScopeAt;
  llvm::DenseMap<const llvm::Loop *, AtomId> Counters;
  /// By the fields of their reciprocal and shift.
  llvm::DenseMap<std::pair<unsigned, unsigned>, llvm::Value *> Divisors;
  /// Work on a loop's back edge waits until nothing is half encoded.
  std::vector<std::function<void()>> AfterLoops;
};

Interval rangeOfType(unsigned Bits, bool IsSigned);

/// \p Value, resting on all that \p A and \p B rest on.
Term derived(Polynomial Value, const Term &A, const Term &B = {});

} // namespace gpubounds
