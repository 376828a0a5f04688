#pragma once

#include "Support/Expr.h"

namespace gpubounds {

/// A missing one is unbounded.
using Limit = std::optional<Wide>;

struct Interval {
  Limit Low, High;

  bool isWithin(Wide Least, Wide Most) const {
    return Low && High && *Low >= Least && *High <= Most;
  }
};

inline Limit both(Op Operation, Limit A, Limit B) {
  return A && B ? apply(Operation, *A, *B) : std::nullopt;
}
inline Limit either(Op Operation, Limit A, Limit B) {
  return !A ? B : !B ? A : apply(Operation, *A, *B);
}

inline Interval hull(const Interval &A, const Interval &B) {
  return {both(Op::Min, A.Low, B.Low), both(Op::Max, A.High, B.High)};
}
inline Interval meet(const Interval &A, const Interval &B) {
  return {either(Op::Max, A.Low, B.Low), either(Op::Min, A.High, B.High)};
}

/// \p Operation is Min or Max.
inline Interval extremeOf(Op Operation, const Interval &A, const Interval &B) {
  return Operation == Op::Min ? Interval{hull(A, B).Low, meet(A, B).High}
                              : Interval{meet(A, B).Low, hull(A, B).High};
}
inline Interval pow2Of(const Interval &A) {
  return {apply(Op::Pow2, A.Low.value_or(0)),
          apply(Op::Pow2, A.High.value_or(63))};
}
/// Clearing bits of a value that is not negative keeps it so.
inline Interval bitAndOf(const Interval &A, const Interval &B) {
  auto Under = [](auto &X) {
    return X.Low >= 0 ? Interval{0, X.High} : Interval();
  };
  return meet(Under(A), Under(B));
}

/// A + Times * B.
inline Interval plus(const Interval &A, Interval B, Wide Times) {
  if (Times < 0)
    std::swap(B.Low, B.High);
  return Times ? Interval{both(Op::Add, A.Low, both(Op::Mul, B.Low, Times)),
                          both(Op::Add, A.High, both(Op::Mul, B.High, Times))}
               : A;
}

} // namespace gpubounds
