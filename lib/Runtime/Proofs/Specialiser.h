// Rewrites expressions for a launch's values, into a form that Z3 finds easy.
// It folds what ranges decide, drops the wraps that cannot happen, and turns a
// division by multiplication back into a division. Each step is an identity.
#pragma once

#include "Support/Interval.h"
#include "Support/Logic.h"

namespace gpubounds {

class Specialiser {
public:
  /// A constant, plus multiples of expressions in \p Into, and its range.
  struct Sum {
    Wide Constant = 0;
    std::map<ExprId, Wide> Terms;
    Interval Within;
  };
  using MapInput = std::function<Sum(Input)>;

  Specialiser(Logic &Into, const ExprList &From, MapInput Map)
      : Into(Into), From(From), Map(std::move(Map)) {}

  /// Rewrites a condition. Nothing if a number grew too large.
  std::optional<ExprId> operator()(ExprId Root);

  static Sum constant(Wide Value) { return {Value, {}, {Value, Value}}; }
  /// The caller must hold \p Id to that range.
  Sum variable(ExprId Id, Interval Within);
  Sum add(const Sum &A, const Sum &B, Wide Times = 1);
  ExprId lower(const Sum &S);

private:
  struct Quotient {
    Sum Dividend;
    Wide Divisor;
  };

  const Sum &rewrite(ExprId Id);
  /// An operand that \p E needs and that is not rewritten yet.
  std::optional<ExprId> missingOperand(const Expr &E) const;
  Sum compute(const Expr &E);
  Sum opaque(Op Operation, const Sum &A, const Sum &B, Interval Within);
  Sum multiply(const Sum &A, const Sum &B);
  Sum divide(Sum A, Wide Divisor, unsigned Depth = 8);
  std::optional<Sum> undoMultiplication(const Sum &A, Wide Divisor,
                                        unsigned Depth);
  Sum modulo(const Sum &A, Wide Divisor) {
    return add(A, divide(A, Divisor), -Divisor);
  }
  Sum mask(const Sum &A, const Sum &B);
  Sum extreme(Op Operation, const Sum &A, const Sum &B);
  Interval rangeOf(const Sum &S, unsigned Depth);
  Wide exact(Op Operation, Wide A, Wide B);

  Logic &Into;
  const ExprList &From;
  MapInput Map;
  bool HasOverflowed = false;
  std::map<ExprId, Sum> Done;
  std::map<ExprId, Interval> Ranges;
  std::map<ExprId, Quotient> Quotients;
};

} // namespace gpubounds
