#include "Prover/Contracts/Clauses.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpubounds {

void ContractBuilder::add(const Clause &C, ArrayRef<uint32_t> Sites) {
  assert(!C.Ways.empty() && "no launch could meet it");
  std::vector<Clause::Way> Shape = C.Ways;
  Instance New;
  for (Clause::Way &Way : Shape)
    for (Polynomial &P : Way) {
      assert(P.isUniform() && "a launch cannot evaluate it");
      New.Constants.push_back(P.constantTerm());
      P = P - New.Constants.back();
    }
  for (uint32_t Site : Sites)
    New.Sites.insert(Site);
  // The stronger of two takes over the weaker one's sites.
  auto Absorbs = [](Instance &A, const Instance &B) {
    if (!std::equal(A.Constants.begin(), A.Constants.end(), B.Constants.begin(),
                    std::less_equal<>()))
      return false;
    A.Sites |= B.Sites;
    return true;
  };
  std::vector<Instance> &Alike = ByShape[Shape];
  if (any_of(Alike, [&](Instance &Old) { return Absorbs(Old, New); }))
    return;
  erase_if(Alike, [&](const Instance &Old) { return Absorbs(New, Old); });
  Alike.push_back(std::move(New));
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
    for (const Instance &One : Alike) {
      auto Constant = One.Constants.begin();
      for (Clause::Way &Way : All.emplace_back(Clause{Shape}).Ways)
        for (Polynomial &P : Way)
          P = P + *Constant++;
    }
  return All;
}

ExprList ContractBuilder::finish(std::vector<ContractClause> *Parts) {
  using Partial = std::optional<ExprId>;
  auto Join = [&](Op How, Partial &Into, ExprId Next) {
    Into = Into ? Builder.make(How, *Into, Next) : Next;
  };
  Partial Contract;
  std::vector<ExprId> Roots, NewIds;
  for (const Clause &C : clauses()) {
    Partial AnyWay;
    for (const Clause::Way &Way : C.Ways) {
      Partial Whole;
      for (const Polynomial &P : Way)
        Join(Op::Min, Whole, lower(P));
      Join(Op::Max, AnyWay, *Whole);
    }
    Join(Op::Min, Contract, Roots.emplace_back(*AnyWay));
  }
  if (!Contract)
    return {};
  ExprList Whole = Builder.extract(*Contract, &NewIds);
  // Only a constant can have been folded away.
  NewIds.resize(Builder.all().size());
  if (Parts)
    for (const std::vector<Instance> &Alike : make_second_range(ByShape))
      for (const Instance &One : Alike)
        Parts->push_back({NewIds[Roots[Parts->size()]],
                          "",
                          {One.Sites.begin(), One.Sites.end()}});
  return Whole;
}

} // namespace gpubounds
