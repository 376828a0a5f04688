#include "Runtime/Proofs/Specialiser.h"

#include <algorithm>

namespace gpubounds {

using Sum = Specialiser::Sum;

static Limit fixed(const Sum &S) {
  return S.Terms.empty() ? Limit(S.Constant) : std::nullopt;
}

Wide Specialiser::exact(Op Operation, Wide A, Wide B) {
  Limit Result = apply(Operation, A, B);
  HasOverflowed |= !Result;
  return Result.value_or(1);
}

Sum Specialiser::variable(ExprId Id, Interval Within) {
  if (Limit Value = Into.asConstant(Id))
    return constant(*Value);
  Within = Ranges[Id] = meet(Ranges[Id], Within);
  return Within.Low && Within.Low == Within.High ? constant(*Within.Low)
                                                 : Sum{0, {{Id, 1}}, Within};
}

/// It also tries each quotient as a dividend less a remainder, which is what
/// bounds x - x / d * d.
Interval Specialiser::rangeOf(const Sum &S, unsigned Depth) {
  Interval Result{S.Constant, S.Constant};
  for (auto [Id, Times] : S.Terms)
    Result = plus(Result, Ranges[Id], Times);
  if (!Depth || S.Terms.empty())
    return Result;
  auto [Top, Times] = *S.Terms.rbegin();
  auto Known = Quotients.find(Top);
  if (Known == Quotients.end() || Times % Known->second.Divisor)
    return Result;
  const auto &[Dividend, Divisor] = Known->second;
  Wide Each = Times / Divisor;
  Sum Rest = S;
  Rest.Terms.erase(Top);
  Rest.Constant =
      exact(Op::Add, Rest.Constant, exact(Op::Mul, Dividend.Constant, Each));
  for (auto [Id, Own] : Dividend.Terms)
    Rest.Terms[Id] = exact(Op::Add, Rest.Terms[Id], exact(Op::Mul, Own, Each));
  for (auto It = Rest.Terms.begin(); It != Rest.Terms.end();)
    It = It->second ? std::next(It) : Rest.Terms.erase(It);
  return meet(Result, plus(rangeOf(Rest, Depth - 1), {0, Divisor - 1}, -Each));
}

Sum Specialiser::add(const Sum &A, const Sum &B, Wide Times) {
  Sum Result = A;
  Result.Constant =
      exact(Op::Add, A.Constant, exact(Op::Mul, B.Constant, Times));
  for (auto [Id, Own] : B.Terms) {
    Wide &Total = Result.Terms[Id];
    Total = exact(Op::Add, Total, exact(Op::Mul, Own, Times));
    if (!Total)
      Result.Terms.erase(Id);
  }
  Result.Within = meet(plus(A.Within, B.Within, Times), rangeOf(Result, 8));
  return Result.Within.Low && Result.Within.Low == Result.Within.High
             ? constant(*Result.Within.Low)
             : Result;
}

ExprId Specialiser::lower(const Sum &S) {
  ExprId Result = Into.constant(S.Constant);
  for (auto [Id, Times] : S.Terms)
    Result = Into.add(Result, Into.mul(Id, Into.constant(Times)));
  return Result;
}

Sum Specialiser::opaque(Op Operation, const Sum &A, const Sum &B,
                        Interval Within) {
  return variable(Into.make(Operation, lower(A), lower(B)), Within);
}

Sum Specialiser::multiply(const Sum &A, const Sum &B) {
  if (fixed(A) || fixed(B))
    return fixed(A) ? add(constant(0), B, A.Constant)
                    : add(constant(0), A, B.Constant);
  Interval Within;
  if (A.Within.Low >= 0 && B.Within.Low >= 0)
    Within = {both(Op::Mul, A.Within.Low, B.Within.Low),
              both(Op::Mul, A.Within.High, B.Within.High)};
  return opaque(Op::Mul, A, B, Within);
}

/// X * M / P is X / D, if M * D exceeds P by less than P / X.
std::optional<Sum> Specialiser::undoMultiplication(const Sum &A, Wide P,
                                                   unsigned Depth) {
  Wide M = A.Constant;
  for (auto [Id, Times] : A.Terms)
    M = gcd(M, Times);
  if (!Depth || M < 2 || M >= P)
    return std::nullopt;
  Sum X{A.Constant / M,
        A.Terms,
        {both(Op::Div, A.Within.Low, M), both(Op::Div, A.Within.High, M)}};
  for (auto &[Id, Times] : X.Terms)
    Times /= M;
  Wide D = (P - 1) / M + 1;
  Limit Error =
      both(Op::Mul, X.Within.High, exact(Op::Add, exact(Op::Mul, M, D), -P));
  if (!(X.Within.Low >= 0) || !Error || *Error >= P)
    return std::nullopt;
  return divide(X, D, Depth - 1);
}

Sum Specialiser::divide(Sum A, Wide Divisor, unsigned Depth) {
  if (Divisor == 1)
    return A;
  Interval Within{both(Op::Div, A.Within.Low, Divisor),
                  both(Op::Div, A.Within.High, Divisor)};
  if (Within.Low && Within.Low == Within.High)
    return constant(*Within.Low);
  if (std::all_of(A.Terms.begin(), A.Terms.end(),
                  [&](auto Term) { return Term.second % Divisor == 0; })) {
    for (auto &[Id, Times] : A.Terms)
      Times /= Divisor;
    return {exact(Op::Div, A.Constant, Divisor), std::move(A.Terms), Within};
  }
  if (std::optional<Sum> Plain = undoMultiplication(A, Divisor, Depth))
    return *Plain;
  // The multiplier's top bit may be an addition: (x * m / p + x) / s.
  if (auto [Top, Times] = *A.Terms.rbegin();
      Times == 1 && Quotients.count(Top)) {
    Quotient Inner = Quotients.at(Top);
    Sum Rest = add(A, variable(Top, {}), -1);
    Limit Whole = apply(Op::Mul, Inner.Divisor, Divisor);
    if (Whole && *Whole < pow2(80) &&
        Rest.Within.isWithin(-pow2(40), pow2(40))) {
      Sum Merged = add(Inner.Dividend, Rest, Inner.Divisor);
      // It is A times the inner divisor, plus a remainder.
      Merged.Within = meet(
          Merged.Within, plus({0, Inner.Divisor - 1}, A.Within, Inner.Divisor));
      if (std::optional<Sum> Plain = undoMultiplication(Merged, *Whole, Depth))
        return *Plain;
    }
  }
  ExprId Id = Into.make(Op::Div, lower(A), Into.constant(Divisor));
  Quotients.try_emplace(Id, Quotient{std::move(A), Divisor});
  return variable(Id, Within);
}

/// A constant mask takes one stretch of bits after another.
Sum Specialiser::mask(const Sum &A, const Sum &B) {
  if (fixed(A) && !fixed(B))
    return mask(B, A);
  if (!(fixed(B) >= 0) || B.Constant >= pow2(64))
    return opaque(Op::BitAnd, A, B, bitAndOf(A.Within, B.Within));
  Sum Result = constant(0);
  for (unsigned Bit = 0; Bit <= 64; ++Bit)
    if (bool IsSet = B.Constant >> Bit & 1;
        IsSet != (Bit && B.Constant >> (Bit - 1) & 1))
      Result = add(Result, modulo(A, pow2(Bit)), IsSet ? -1 : 1);
  Result.Within = meet(Result.Within, {0, B.Constant});
  return Result;
}

Sum Specialiser::extreme(Op Operation, const Sum &A, const Sum &B) {
  Interval Gap = add(A, B, -1).Within;
  if (Gap.Low >= 0 || (Gap.High && *Gap.High <= 0))
    return (Gap.Low >= 0) == (Operation == Op::Max) ? A : B;
  return opaque(Operation, A, B, extremeOf(Operation, A.Within, B.Within));
}

/// The operand that \p E gives, if it is a choice that \p First decides.
static std::optional<ExprId> chosenBy(const Sum &First, const Expr &E) {
  if (E.Operation == Op::Select && First.Within.Low >= 0)
    return E.Operands[1];
  if (E.Operation == Op::Select && First.Within.High && *First.Within.High < 0)
    return E.Operands[2];
  return std::nullopt;
}

std::optional<ExprId> Specialiser::missingOperand(const Expr &E) const {
  for (unsigned I = 0; I < numOperands(E.Operation); ++I) {
    ExprId Needed = E.Operands[I];
    if (I)
      Needed = chosenBy(Done.at(E.Operands[0]), E).value_or(Needed);
    if (!Done.count(Needed))
      return Needed;
  }
  return std::nullopt;
}

Sum Specialiser::compute(const Expr &E) {
  if (E.Operation == Op::Constant)
    return constant(E.Value);
  if (E.Operation == Op::Input)
    return Map(E.Source);
  const Sum &A = Done.at(E.Operands[0]);
  if (E.Operation == Op::Pow2)
    return variable(Into.make(Op::Pow2, lower(A)), pow2Of(A.Within));
  if (std::optional<ExprId> Chosen = chosenBy(A, E))
    return Done.at(*Chosen);
  const Sum &B = Done.at(E.Operands[1]);
  switch (E.Operation) {
  case Op::Add:
    return add(A, B);
  case Op::Mul:
    return multiply(A, B);
  case Op::Div:
  case Op::Mod:
    if (fixed(B) > 0)
      return E.Operation == Op::Div ? divide(A, B.Constant)
                                    : modulo(A, B.Constant);
    return opaque(E.Operation, A, B,
                  A.Within.Low >= 0 ? Interval{0, A.Within.High} : Interval());
  case Op::Min:
  case Op::Max:
    return extreme(E.Operation, A, B);
  case Op::BitAnd:
    return mask(A, B);
  default:
    break;
  }
  const Sum &C = Done.at(E.Operands[2]);
  if (E.Operation == Op::Select)
    return variable(Into.make(Op::Select, lower(A), lower(B), lower(C)),
                    hull(B.Within, C.Within));
  HasOverflowed |= !fixed(B) || !(fixed(C) > 0);
  if (HasOverflowed)
    return A;
  Interval Type{B.Constant, exact(Op::Add, B.Constant, C.Constant - 1)};
  Limit First =
      both(Op::Div, both(Op::Add, A.Within.Low, -B.Constant), C.Constant);
  if (First && First == both(Op::Div, both(Op::Add, A.Within.High, -B.Constant),
                             C.Constant))
    return add(A, C, -*First);
  return variable(Into.make(Op::Wrap, lower(A), lower(B), lower(C)), Type);
}

const Sum &Specialiser::rewrite(ExprId Id) {
  // Without recursion, as this runs in the program, whose stacks may be small.
  std::vector<ExprId> Work{Id};
  while (!Done.count(Id)) {
    const Expr &E = From[Work.back()];
    if (std::optional<ExprId> Missing = missingOperand(E)) {
      Work.push_back(*Missing);
    } else {
      Done.emplace(Work.back(), compute(E));
      Work.pop_back();
    }
  }
  return Done.at(Id);
}

std::optional<ExprId> Specialiser::operator()(ExprId Root) {
  const Sum &Result = rewrite(Root);
  ExprId Id = Result.Within.High && *Result.Within.High < 0 ? Into.truth(false)
                                                            : lower(Result);
  return HasOverflowed ? std::nullopt : std::optional(Id);
}

} // namespace gpubounds
