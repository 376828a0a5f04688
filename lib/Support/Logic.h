// Arithmetic and conditions, on top of the bare expressions.
#pragma once

#include "Support/Expr.h"

#include <functional>
#include <initializer_list>

namespace gpubounds {

class Logic : public ExprBuilder {
public:
  ExprId truth(bool IsTrue) { return constant(IsTrue ? 0 : -1); }
  ExprId add(ExprId A, ExprId B) { return make(Op::Add, A, B); }
  ExprId mul(ExprId A, ExprId B) { return make(Op::Mul, A, B); }
  ExprId sub(ExprId A, ExprId B) { return add(A, mul(B, constant(-1))); }
  ExprId plus(ExprId A, Wide B) { return add(A, constant(B)); }
  /// As C divides, toward zero. \p B must be positive.
  ExprId quotient(ExprId A, ExprId B);
  /// The number that \p Bits bits congruent to \p A stand for.
  ExprId wrap(ExprId A, unsigned Bits, bool IsSigned);

  ExprId atMost(ExprId A, ExprId B) { return sub(B, A); }
  ExprId less(ExprId A, ExprId B) { return plus(sub(B, A), -1); }
  ExprId equal(ExprId A, ExprId B) { return both(atMost(A, B), atMost(B, A)); }
  ExprId within(ExprId A, Wide Least, Wide Most) {
    return both(plus(A, -Least), atMost(A, constant(Most)));
  }
  ExprId both(ExprId A, ExprId B);
  ExprId either(ExprId A, ExprId B);
  ExprId all(std::initializer_list<ExprId> Conditions);
  ExprId negate(ExprId Condition);
  using ExprBuilder::all;

private:
  std::map<ExprId, ExprId> Negations;
};

/// Copies expressions into a Logic, with others in place of their inputs.
class Rewriter {
public:
  using MapInput = std::function<ExprId(Input)>;

  /// \p From may be the list of \p Into itself. With \p AssumeNoWrap, a Wrap
  /// becomes its operand, and noWrap() gives what that assumed.
  Rewriter(Logic &Into, const ExprList &From, MapInput Map,
           bool AssumeNoWrap = false)
      : Into(Into), From(From), Map(std::move(Map)), AssumeNoWrap(AssumeNoWrap),
        NoWrap(Into.truth(true)) {}

  ExprId operator()(ExprId Root);
  ExprId noWrap() const { return NoWrap; }

private:
  ExprId rebuild(const Expr &E);

  Logic &Into;
  const ExprList &From;
  MapInput Map;
  bool AssumeNoWrap;
  ExprId NoWrap;
  std::map<ExprId, ExprId> Done;
};

} // namespace gpubounds
