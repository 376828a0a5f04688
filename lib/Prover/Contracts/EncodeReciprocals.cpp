// Divisions that the host has prepared. A struct holds a divisor, its
// reciprocal and a shift, and the kernel works out (mulhi(n, m) + n) >> s. The
// contract asks that they belong together, and then that is a plain quotient.
#include "Prover/Contracts/PolynomialEncoder.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {
namespace {

struct Quotient {
  Value *Dividend, *Reciprocal, *Shift;
};

std::optional<Quotient> matchQuotient(Value *V) {
  Value *Sum, *By;
  if (!V->getType()->isIntegerTy(32) ||
      !match(V, m_LShr(m_Value(Sum), m_Value(By))) ||
      !match(Sum, m_Add(m_Value(), m_Value())))
    return std::nullopt;
  for (unsigned Side : {0, 1}) {
    Value *Dividend = cast<User>(Sum)->getOperand(Side), *A, *B;
    if (match(cast<User>(Sum)->getOperand(!Side),
              m_Intrinsic<Intrinsic::nvvm_mulhi_ui>(m_Value(A), m_Value(B))) &&
        (A == Dividend || B == Dividend))
      return Quotient{Dividend, A == Dividend ? B : A, By};
  }
  return std::nullopt;
}

/// Without constant factors, and PTX's clamp of a shift.
Value *bare(Value *V) {
  for (Value *Inner;
       match(V, m_CombineOr(m_Select(m_Value(), m_Value(Inner), m_Constant()),
                            m_CombineOr(m_Shl(m_Value(Inner), m_Constant()),
                                        m_Mul(m_Value(Inner), m_Constant()))));)
    V = Inner;
  return V;
}

} // namespace

/// A divisor is known by the remainder: it multiplies a quotient, and lies with
/// the other two. A wrong guess only makes the contract fail.
void PolynomialEncoder::findDivisors() {
  constexpr unsigned Bytes = 4;
  for (Instruction &I : instructions(Kernel.Clean))
    for (unsigned Side = 0; I.getOpcode() == Instruction::Mul && Side < 2;
         ++Side) {
      std::optional<Quotient> Q = matchQuotient(bare(I.getOperand(Side)));
      if (!Q)
        continue;
      Value *Divisor = bare(I.getOperand(!Side));
      SmallVector<unsigned, 3> Three;
      for (Value *V : {Q->Reciprocal, bare(Q->Shift), Divisor})
        if (std::optional<unsigned> Index = Kernel.Params.fieldOf(V))
          Three.push_back(*Index);
      if (Three.size() != 3)
        continue;
      auto AreNear = [&](unsigned First, unsigned Second) {
        const Field &A = Kernel.Params.fields()[First],
                    &B = Kernel.Params.fields()[Second];
        return A.Param == B.Param && First != Second &&
               AbsoluteDifference(A.Offset, B.Offset) <= 2 * Bytes;
      };
      if (AreNear(Three[0], Three[1]) && AreNear(Three[0], Three[2]) &&
          AreNear(Three[1], Three[2]))
        Divisors.try_emplace({Three[0], Three[1]}, Divisor);
    }
}

std::optional<Term> PolynomialEncoder::asQuotient(Instruction &I) {
  std::optional<Quotient> Q = matchQuotient(&I);
  if (!Q || GivenUp.count({&I, Assumption::NotNegative}))
    return std::nullopt;
  std::optional<unsigned> Reciprocal = Kernel.Params.fieldOf(Q->Reciprocal),
                          Shift = Kernel.Params.fieldOf(bare(Q->Shift));
  Value *Divisor =
      Reciprocal && Shift ? Divisors.lookup({*Reciprocal, *Shift}) : nullptr;
  if (!Divisor)
    return std::nullopt;
  ProgramPoint Where = I.getParent();
  Term N = read(Q->Dividend, false, Where),
       M = read(Q->Reciprocal, false, Where), S = read(Q->Shift, false, Where),
       D = read(Divisor, false, Where);
  if (!(M.Value + S.Value + D.Value).isUniform())
    return std::nullopt;
  Term Result = derived(Atoms.divide(N.Value, D.Value), derived(0, N, M),
                        derived(0, S, D));
  // Then the sum does not wrap either.
  for (const Polynomial &Slack :
       {Polynomial(pow2(31) - 1) - N.Value, Polynomial(31) - S.Value})
    rely(Result, Slack, Where, &I, Assumption::NotNegative);
  // The kernel floors n*(2^32 + m) / 2^(32 + s), which exceeds n/d by
  // n*Excess / (d * 2^(32 + s)). That is less than 1/d.
  Polynomial Scale = Atoms.make(Op::Pow2, S.Value, {}, {}),
             Excess = (M.Value + pow2(32)) * D.Value - Scale * pow2(32);
  for (const Polynomial &Slack : {Excess, Scale * 2 - Excess}) {
    ObligationId Id = require(Slack, Where);
    Needs[Id].IsExpected = true;
    Result.Needs.insert(Id);
  }
  rely(Result, D.Value - 1, Where, nullptr, {});
  return Result;
}

} // namespace gpubounds
