// The unknowns of the polynomials, and what is true of each.
#pragma once

#include "Prover/Contracts/Polynomial.h"
#include "Support/Interval.h"

#include <deque>

namespace gpubounds {

/// A small sorted set.
class IdSet {
public:
  IdSet &operator|=(const IdSet &Other);
  void insert(uint64_t Id);
  bool includes(const IdSet &Other) const;
  auto begin() const { return Ids.begin(); }
  auto end() const { return Ids.end(); }
  size_t size() const { return Ids.size(); }

private:
  llvm::SmallVector<uint64_t, 4> Ids;
};

using ObligationId = uint64_t;
/// The obligations on which something rests.
using ObligationSet = IdSet;

/// Slack >= 0, provided that Premise >= 0 and the needs are met.
struct Fact {
  Polynomial Slack;
  ObligationSet Needs;
  Polynomial Premise;
  /// Tried only where nothing else bounds the atom.
  bool IsLastResort = false;
};

using Facts = std::vector<Fact>;

/// One of the values that an atom can take, and what holds when it does.
struct Case {
  Polynomial Value;
  Facts When;
};

struct Atom {
  /// Input, or an operation on Operands. Nothing for an unknown.
  std::optional<Op> Operation;
  Input Source;
  std::vector<Polynomial> Operands;
  Interval Range;
  Facts Known;
  std::vector<Case> Cases; ///< If there are any, one of them applies.
  unsigned Depth = 0;      ///< How many operations are nested in it.
  bool IsAddress = false;  ///< It is a pointer among the parameters.
  bool IsLoaded = false;
};

/// Uniform atoms are evaluated, lowered and described by recursion.
constexpr unsigned DeepestUniform = 64;

class AtomTable {
public:
  AtomTable() { Atoms.emplace_back(); } // No atom has the id 0.

  Atom &operator[](AtomId Id) { return Atoms[uint32_t(Id)]; }
  const Atom &operator[](AtomId Id) const { return Atoms[uint32_t(Id)]; }

  /// \p Range counts when the input is first asked for.
  Polynomial input(Input Source, Interval Range);
  AtomId unknown(unsigned Level, Interval Range);

  /// As ExprBuilder's, but for Wrap.
  Polynomial make(Op How, const Polynomial &A, const Polynomial &B,
                  const Polynomial &C);
  /// For Div and Mod, the result is right only if the divisor is positive.
  Polynomial divide(const Polynomial &A, const Polynomial &B);
  Polynomial modulo(const Polynomial &A, const Polynomial &B);
  Polynomial min(const Polynomial &A, const Polynomial &B);
  Polynomial max(const Polynomial &A, const Polynomial &B);
  /// One operand at least must not be negative.
  Polynomial bitAnd(const Polynomial &A, const Polynomial &B);
  Polynomial select(const Polynomial &Slack, const Polynomial &IfTrue,
                    const Polynomial &IfFalse);

  /// \p P, with each remainder by a constant as its dividend less a multiple of
  /// its quotient.
  Polynomial withoutRemainders(const Polynomial &P);
  /// \p P, with each n - n / d * d for a varying n and no constant d as n % d.
  Polynomial withRemainders(const Polynomial &P);

  Interval range(const Polynomial &P) const;
  bool isNeverNegative(const Polynomial &P) const;
  /// Of its deepest atom.
  unsigned depthOf(const Polynomial &P) const;

private:
  AtomId add(unsigned Level, Atom New);
  Polynomial operation(Op Operation, std::vector<Polynomial> Operands);
  void define(AtomId Id);
  void defineDivision(AtomId Id);

  std::deque<Atom> Atoms;
  std::map<std::pair<Op, std::vector<Polynomial>>, AtomId> Operations;
  std::map<std::pair<InputKind, uint32_t>, AtomId> Inputs;
};

} // namespace gpubounds
