#include "Prover/Contracts/Clauses.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpubounds {

void ContractBuilder::add(const Clause &C) {
  std::vector<Clause::Way> Shape = C.Ways;
  std::vector<Wide> Constants;
  for (Clause::Way &Way : Shape)
    for (Polynomial &P : Way) {
      Constants.push_back(P.constantTerm());
      P = P - Constants.back();
    }
  auto Implies = [](const std::vector<Wide> &A, const std::vector<Wide> &B) {
    return std::equal(A.begin(), A.end(), B.begin(), std::less_equal<>());
  };
  std::vector<std::vector<Wide>> &Alike = ByShape[Shape];
  if (any_of(Alike, [&](const auto &Old) { return Implies(Old, Constants); }))
    return;
  erase_if(Alike, [&](const auto &Old) { return Implies(Constants, Old); });
  Alike.push_back(std::move(Constants));
}

ExprId ContractBuilder::lower(AtomId Id) {
  if (auto It = Lowered.find(Id); It != Lowered.end())
    return It->second;
  const Atom &A = Atoms[Id];
  ExprId Operands[3] = {};
  for (auto [Index, Operand] : enumerate(A.Operands))
    Operands[Index] = lower(Operand);
  return Lowered[Id] = A.Operation == Op::Input
                           ? Builder.input(A.Source)
                           : Builder.make(*A.Operation, Operands[0],
                                          Operands[1], Operands[2]);
}

ExprId ContractBuilder::lower(const Polynomial &P) {
  ExprId Sum = Builder.constant(0);
  for (const auto &[Factors, Coefficient] : P.terms()) {
    ExprId Product = Builder.constant(1);
    for (AtomId Id : Factors)
      Product = Builder.make(Op::Mul, Product, lower(Id));
    Product = Builder.make(Op::Mul, Product, Builder.constant(Coefficient));
    Sum = Builder.make(Op::Add, Sum, Product);
  }
  return Sum;
}

std::vector<Clause> ContractBuilder::clauses() const {
  std::vector<Clause> All;
  for (const auto &[Shape, Alike] : ByShape)
    for (const std::vector<Wide> &Constants : Alike) {
      auto Constant = Constants.begin();
      for (Clause::Way &Way : All.emplace_back(Clause{Shape}).Ways)
        for (Polynomial &P : Way)
          P = P + *Constant++;
    }
  return All;
}

ExprList ContractBuilder::finish() {
  using Partial = std::optional<ExprId>;
  auto Join = [&](Op How, Partial &Into, ExprId Next) {
    Into = Into ? Builder.make(How, *Into, Next) : Next;
  };
  Partial Contract;
  for (const Clause &C : clauses()) {
    Partial AnyWay;
    for (const Clause::Way &Way : C.Ways) {
      Partial Whole;
      for (const Polynomial &P : Way)
        Join(Op::Min, Whole, lower(P));
      Join(Op::Max, AnyWay, *Whole);
    }
    Join(Op::Min, Contract, *AnyWay);
  }
  return Contract ? Builder.extract(*Contract) : ExprList();
}

} // namespace gpubounds
