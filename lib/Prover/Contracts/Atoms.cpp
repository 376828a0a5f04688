#include "Prover/Contracts/Atoms.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpubounds {

IdSet &IdSet::operator|=(const IdSet &Other) {
  if (includes(Other))
    return *this;
  decltype(Ids) Both;
  std::set_union(begin(), end(), Other.begin(), Other.end(),
                 std::back_inserter(Both));
  Ids = std::move(Both);
  return *this;
}

void IdSet::insert(uint64_t Id) {
  auto *At = lower_bound(Ids, Id);
  if (At == Ids.end() || *At != Id)
    Ids.insert(At, Id);
}

bool IdSet::includes(const IdSet &Other) const {
  return std::includes(begin(), end(), Other.begin(), Other.end());
}

static Interval negate(const Interval &A) { return plus({0, 0}, A, -1); }

static Interval multiply(const Interval &A, const Interval &B) {
  if (A.Low >= 0 && B.Low >= 0)
    return {both(Op::Mul, A.Low, B.Low).value_or(0),
            both(Op::Mul, A.High, B.High)};
  if (A.High && *A.High <= 0 && B.Low >= 0)
    return negate(multiply(negate(A), B));
  Limit First = both(Op::Mul, A.Low, B.Low);
  Interval Result{First, First};
  for (Limit Corner :
       {both(Op::Mul, A.Low, B.High), both(Op::Mul, A.High, B.Low),
        both(Op::Mul, A.High, B.High)})
    Result = hull(Result, {Corner, Corner});
  return Result;
}

Interval AtomTable::range(const Polynomial &P) const {
  if (P.isTooLarge())
    return {};
  Interval Sum{0, 0};
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Wide Size = Coefficient < 0 ? -Coefficient : Coefficient;
    Interval Product{Size, Size};
    for (AtomId Id : Factors)
      Product = multiply((*this)[Id].Range, Product);
    Sum = plus(Sum, Product, Coefficient < 0 ? -1 : 1);
  }
  return Sum;
}

bool AtomTable::isNeverNegative(const Polynomial &P) const {
  return range(P).Low >= 0;
}

unsigned AtomTable::depthOf(const Polynomial &P) const {
  unsigned Depth = 0;
  for (const Polynomial::Term &T : P.terms())
    for (AtomId Factor : T.Factors)
      Depth = std::max(Depth, (*this)[Factor].Depth);
  return Depth;
}

AtomId AtomTable::add(unsigned Level, Atom New) {
  Atoms.push_back(std::move(New));
  return AtomId(Level) << 32 | (Atoms.size() - 1);
}

Polynomial AtomTable::input(Input Source, Interval Range) {
  AtomId &Id = Inputs[{Source.Kind, Source.Index}];
  if (!Id)
    Id = add(Source.Kind == InputKind::ThreadIdx  ? 2
             : Source.Kind == InputKind::BlockIdx ? 1
                                                  : 0,
             {Op::Input, Source, {}, Range});
  return Polynomial::of(Id);
}

AtomId AtomTable::unknown(unsigned Level, Interval Range) {
  return add(Level, {std::nullopt, {}, {}, Range});
}

Polynomial AtomTable::operation(Op Operation,
                                std::vector<Polynomial> Operands) {
  Wide Values[3] = {};
  AtomId Top = 0;
  unsigned Depth = 0;
  for (auto [Index, Operand] : enumerate(Operands)) {
    if (Operand.isTooLarge())
      return Operand;
    Values[Index] = Operand.constantTerm();
    Top = std::max(Top, Operand.top());
    Depth = std::max(Depth, depthOf(Operand) + 1);
  }
  if (!Top)
    return *apply(Operation, Values[0], Values[1], Values[2]);
  if (isUniform(Top) && Depth > DeepestUniform)
    return Polynomial::tooLarge();
  AtomId &Id = Operations[{Operation, Operands}];
  if (!Id) {
    // A remainder is defined by the quotient, which must sort below it.
    if (Operation == Op::Mod)
      operation(Op::Div, Operands);
    Id = add(levelOf(Top), {Operation, {}, std::move(Operands)});
    (*this)[Id].Depth = Depth;
    define(Id);
  }
  return Polynomial::of(Id);
}

void AtomTable::defineDivision(AtomId Id) {
  Atom &New = (*this)[Id];
  const Polynomial &A = New.Operands[0], &B = New.Operands[1];
  Polynomial Self = Polynomial::of(Id), Positive = B - 1;
  Interval X = range(A), Y = range(B);
  if (New.Operation == Op::Div) {
    New.Known = {{A - B * Self, {}, Positive},
                 {B * Self + B - 1 - A, {}, Positive}};
    if (std::optional<Wide> Fixed = B.asConstant())
      New.Range = {both(Op::Div, X.Low, Fixed), both(Op::Div, X.High, Fixed)};
    else
      New.Range = hull(X, {0, 0});
    // The search divides only by what a launch knows.
    if (!B.isUniform())
      append_range(New.Known, Facts{{A - Self, {}, A}, {Self, {}, A}});
    return;
  }
  Polynomial Exact = A - B * operation(Op::Div, {A, B});
  New.Known = {{Self, {}, Positive},
               {B - 1 - Self, {}, Positive},
               {Exact - Self},
               {Self - Exact}};
  if (!B.asConstant())
    New.Known.push_back({A - Self, {}, A, /*IsLastResort=*/true});
  // What divides both operands divides the remainder, as for a vector's index.
  if (Wide Unit = A.content(); Unit > 1 && B.isUniform() && !B.asConstant()) {
    Polynomial Divides = min(Positive, -modulo(B, Unit));
    New.Known.push_back({B - Unit - Self, {}, Divides});
  }
  New.Range = {0, both(Op::Add, Y.High, -1)};
  if (!isNeverNegative(Positive))
    New.Range = hull(hull(New.Range, X), {0, 0});
}

void AtomTable::define(AtomId Id) {
  Atom &New = (*this)[Id];
  const Polynomial &A = New.Operands[0], &B = New.Operands.back();
  Polynomial Self = Polynomial::of(Id);
  Interval X = range(A), Y = range(B);
  switch (*New.Operation) {
  case Op::Min:
    New.Range = extremeOf(Op::Min, X, Y);
    New.Known = {{A - Self}, {B - Self}};
    New.Cases = {{A, {{B - A}}}, {B, {{A - B}}}};
    break;
  case Op::Max:
    New.Range = extremeOf(Op::Max, X, Y);
    New.Known = {{Self - A}, {Self - B}};
    New.Cases = {{A, {{A - B}}}, {B, {{B - A}}}};
    break;
  case Op::BitAnd:
    New.Known = {
        {A - Self, {}, A}, {B - Self, {}, B}, {Self, {}, A}, {Self, {}, B}};
    New.Range = bitAndOf(X, Y);
    break;
  case Op::Pow2:
    New.Range = pow2Of(X);
    break;
  case Op::Select:
    New.Range = hull(range(New.Operands[1]), Y);
    New.Cases = {{New.Operands[1], {{A}}}, {B, {{-A - 1}}}};
    break;
  default:
    defineDivision(Id);
  }
}

Polynomial AtomTable::withoutRemainders(const Polynomial &P) {
  Polynomial Result = P;
  for (const auto &[Factors, Coefficient] : P.terms())
    for (AtomId Id : Factors)
      if (const Atom &A = (*this)[Id];
          A.Operation == Op::Mod && A.Operands[1].asConstant() > 1) {
        Polynomial Exact =
            A.Operands[0] - A.Operands[1] * operation(Op::Div, A.Operands);
        Result =
            Result + Result.coefficientOf(Id) * (Exact - Polynomial::of(Id));
      }
  return Result;
}

Polynomial AtomTable::withRemainders(const Polynomial &P) {
  Polynomial Result = P;
  for (const auto &[Factors, Coefficient] : P.terms())
    for (AtomId Id : Factors) {
      const Atom &A = (*this)[Id];
      if (A.Operation != Op::Div || isUniform(Id) || A.Operands[1].asConstant())
        continue;
      const Polynomial &N = A.Operands[0], &D = A.Operands[1];
      std::optional<Polynomial> Times =
          (-Result.coefficientOf(Id)).exactQuotient(D);
      if (Times && !(*Times == 0) && !N.isUniform() &&
          Result.coefficientOf(N.top()) == *Times * N.coefficientOf(N.top()))
        Result = Result + *Times * (operation(Op::Mod, A.Operands) - N +
                                    D * Polynomial::of(Id));
    }
  return Result;
}

Polynomial AtomTable::divide(const Polynomial &A, const Polynomial &B) {
  if (std::optional<Polynomial> Exact = A.exactQuotient(B))
    return *Exact;
  Polynomial Whole = A.quotient(B), Rest = A - Whole * B;
  if (isNeverNegative(Rest) && isNeverNegative(B - 1 - Rest))
    return Whole;
  if (isNeverNegative(Rest + B) && isNeverNegative(-Rest - 1))
    return Whole - 1;
  // Taken apart, a varying dividend would no longer match its guards.
  if (A.isUniform())
    return Whole + operation(Op::Div, {Rest, B});
  return operation(Op::Div, {A, B});
}

Polynomial AtomTable::modulo(const Polynomial &A, const Polynomial &B) {
  Polynomial Rest = A - A.quotient(B) * B;
  if (isNeverNegative(Rest) && isNeverNegative(B - 1 - Rest))
    return Rest;
  // As in (n - n % 4) % 4.
  if (B.asConstant() > 0 && withoutRemainders(A).exactQuotient(B))
    return 0;
  return operation(Op::Mod, {A, B});
}

Polynomial AtomTable::min(const Polynomial &A, const Polynomial &B) {
  if (isNeverNegative(B - A))
    return A;
  if (isNeverNegative(A - B))
    return B;
  return operation(Op::Min, {std::min(A, B), std::max(A, B)});
}

Polynomial AtomTable::max(const Polynomial &A, const Polynomial &B) {
  if (isNeverNegative(A - B))
    return A;
  if (isNeverNegative(B - A))
    return B;
  return operation(Op::Max, {std::min(A, B), std::max(A, B)});
}

Polynomial AtomTable::bitAnd(const Polynomial &A, const Polynomial &B) {
  // A multiple of a power of two has none of the bits below it.
  if (std::optional<Wide> Mask = B.asConstant(); Mask >= 0 && !A.isTooLarge())
    if (Wide Common = A.content(); *Mask < (Common & -Common))
      return 0;
  return operation(Op::BitAnd, {std::min(A, B), std::max(A, B)});
}

Polynomial AtomTable::make(Op How, const Polynomial &A, const Polynomial &B,
                           const Polynomial &C) {
  switch (How) {
  case Op::Add:
    return A + B;
  case Op::Mul:
    return A * B;
  case Op::Div:
    return divide(A, B);
  case Op::Mod:
    return modulo(A, B);
  case Op::Min:
    return min(A, B);
  case Op::Max:
    return max(A, B);
  case Op::BitAnd:
    return bitAnd(A, B);
  case Op::Pow2:
    return operation(Op::Pow2, {A});
  default:
    assert(How == Op::Select && "it is not an operation of atoms");
    return select(A, B, C);
  }
}

Polynomial AtomTable::select(const Polynomial &Slack, const Polynomial &IfTrue,
                             const Polynomial &IfFalse) {
  return operation(Op::Select, {Slack, IfTrue, IfFalse});
}

} // namespace gpubounds
