#include "Support/Expr.h"

#include <algorithm>
#include <cassert>

namespace gpubounds {

std::string toString(Wide Value) {
  auto Rest = static_cast<unsigned __int128>(Value);
  if (Value < 0)
    Rest = -Rest;
  std::string Digits;
  do
    Digits += static_cast<char>('0' + Rest % 10);
  while (Rest /= 10);
  if (Value < 0)
    Digits += '-';
  std::reverse(Digits.begin(), Digits.end());
  return Digits;
}

unsigned numOperands(Op Operation) {
  switch (Operation) {
  case Op::Constant:
  case Op::Input:
    return 0;
  case Op::Pow2:
    return 1;
  case Op::Select:
  case Op::Wrap:
    return 3;
  default:
    return 2;
  }
}

std::optional<Wide> apply(Op Operation, Wide A, Wide B, Wide C) {
  Wide Result = 0;
  switch (Operation) {
  case Op::Add:
    if (__builtin_add_overflow(A, B, &Result))
      return std::nullopt;
    return Result;
  case Op::Mul:
    if (A == int64_t(A) && B == int64_t(B))
      return A * B;
    if (__builtin_mul_overflow(A, B, &Result))
      return std::nullopt;
    return Result;
  case Op::Div:
    return B < 1 ? 0 : A / B - (A % B < 0);
  case Op::Mod:
    if (B < 1)
      return A;
    Result = A % B;
    return Result < 0 ? Result + B : Result;
  case Op::Min:
    return std::min(A, B);
  case Op::Max:
    return std::max(A, B);
  case Op::BitAnd:
    return A & B;
  case Op::Pow2:
    return pow2(std::clamp<Wide>(A, 0, 63));
  case Op::Select:
    return A >= 0 ? B : C;
  case Op::Wrap:
    if (__builtin_sub_overflow(A, B, &Result))
      return std::nullopt;
    return apply(Op::Add, *apply(Op::Mod, Result, C), B);
  case Op::Constant:
  case Op::Input:
    break;
  }
  return std::nullopt;
}

ExprId ExprBuilder::intern(const Expr &E) {
  auto [It, IsNew] = Known.try_emplace(
      Key{E.Operation, E.Operands[0], E.Operands[1], E.Operands[2],
          E.Source.Kind, E.Source.Index, E.Value},
      Exprs.size());
  if (IsNew)
    Exprs.push_back(E);
  return It->second;
}

ExprId ExprBuilder::constant(Wide Value) {
  return intern({Op::Constant, {}, {}, Value});
}

ExprId ExprBuilder::input(Input Source) {
  return intern({Op::Input, {}, Source, 0});
}

std::optional<Wide> ExprBuilder::asConstant(ExprId Id) const {
  if (Exprs[Id].Operation != Op::Constant)
    return std::nullopt;
  return Exprs[Id].Value;
}

ExprId ExprBuilder::make(Op Operation, ExprId A, ExprId B, ExprId C) {
  unsigned Count = numOperands(Operation);
  assert(Count && std::max({A, B, C}) < Exprs.size() && "unknown operand");
  std::optional<Wide> X = asConstant(A), Y = Count > 1 ? asConstant(B) : 0;
  if (Operation == Op::Select) {
    if (X || B == C)
      return X >= 0 ? B : C;
  } else if (X && Y && (Count < 3 || asConstant(C))) {
    if (std::optional<Wide> Folded =
            apply(Operation, *X, *Y, Count > 2 ? Exprs[C].Value : 0))
      return constant(*Folded);
  } else if (Operation == Op::Add || Operation == Op::Mul) {
    Wide Neutral = Operation == Op::Mul;
    if (X == Neutral || Y == Neutral)
      return X == Neutral ? B : A;
  } else if ((Operation == Op::Min || Operation == Op::Max) && A == B) {
    return A;
  }
  return intern({Operation, {A, B, C}, {}, 0});
}

ExprList ExprBuilder::extract(ExprId Root, std::vector<ExprId> *NewIds) const {
  std::vector<bool> Used(Root + 1);
  Used[Root] = true;
  for (ExprId Id = Root + 1; Id-- > 0;)
    for (unsigned I = 0; Used[Id] && I < numOperands(Exprs[Id].Operation); ++I)
      Used[Exprs[Id].Operands[I]] = true;

  ExprList Result;
  std::vector<ExprId> Renamed(Root + 1);
  for (ExprId Id = 0; Id <= Root; ++Id) {
    if (!Used[Id])
      continue;
    Expr E = Exprs[Id];
    for (unsigned I = 0; I < numOperands(E.Operation); ++I)
      E.Operands[I] = Renamed[E.Operands[I]];
    Renamed[Id] = Result.size();
    Result.push_back(E);
  }
  if (NewIds)
    *NewIds = std::move(Renamed);
  return Result;
}

} // namespace gpubounds
