#include "Support/Logic.h"

namespace gpubounds {

ExprId Logic::quotient(ExprId A, ExprId B) {
  ExprId Zero = constant(0), Down = make(Op::Div, A, B);
  return make(Op::Select, A, Down, sub(Zero, make(Op::Div, sub(Zero, A), B)));
}

ExprId Logic::wrap(ExprId A, unsigned Bits, bool IsSigned) {
  ExprId Low = constant(IsSigned ? -pow2(Bits - 1) : 0);
  ExprId Span = constant(pow2(Bits));
  // Only the low bits count, and a wrap as wide has kept them.
  while ((*this)[A].Operation == Op::Wrap &&
         asConstant((*this)[A].Operands[2]) >= pow2(Bits))
    A = (*this)[A].Operands[0];
  return make(Op::Wrap, A, Low, Span);
}

ExprId Logic::both(ExprId A, ExprId B) {
  if (std::optional<Wide> Fixed = asConstant(A))
    return *Fixed >= 0 ? B : truth(false);
  return asConstant(B) ? both(B, A) : make(Op::Min, A, B);
}

ExprId Logic::either(ExprId A, ExprId B) {
  if (std::optional<Wide> Fixed = asConstant(A))
    return *Fixed >= 0 ? truth(true) : B;
  if (auto It = Negations.find(A); It != Negations.end() && It->second == B)
    return truth(true);
  return asConstant(B) ? either(B, A) : make(Op::Max, A, B);
}

ExprId Logic::all(std::initializer_list<ExprId> Conditions) {
  ExprId Result = truth(true);
  for (ExprId Condition : Conditions)
    Result = both(Result, Condition);
  return Result;
}

ExprId Logic::negate(ExprId Condition) {
  // Without recursion, as a path condition is as deep as its function is long.
  std::vector<ExprId> Work;
  auto WaitsFor = [&](ExprId Id) {
    bool IsMissing = !Negations.count(Id);
    if (IsMissing)
      Work.push_back(Id);
    return IsMissing;
  };
  WaitsFor(Condition);
  while (!Work.empty()) {
    ExprId Id = Work.back(), Result;
    Expr E = (*this)[Id];
    if (E.Operation == Op::Min || E.Operation == Op::Max) {
      if (WaitsFor(E.Operands[0]) || WaitsFor(E.Operands[1]))
        continue;
      ExprId A = Negations.at(E.Operands[0]), B = Negations.at(E.Operands[1]);
      Result = E.Operation == Op::Min ? either(A, B) : both(A, B);
    } else {
      Result = less(Id, constant(0));
    }
    Negations.emplace(Result, Id);
    Negations[Id] = Result;
    Work.pop_back();
  }
  return Negations.at(Condition);
}

ExprId Rewriter::rebuild(const Expr &E) {
  if (E.Operation == Op::Constant)
    return Into.constant(E.Value);
  if (E.Operation == Op::Input)
    return Map(E.Source);
  ExprId New[3] = {};
  for (unsigned I = 0; I < numOperands(E.Operation); ++I)
    New[I] = Done.at(E.Operands[I]);
  if (E.Operation != Op::Wrap || !AssumeNoWrap || Into.asConstant(New[0]))
    return Into.make(E.Operation, New[0], New[1], New[2]);
  NoWrap = Into.all({NoWrap, Into.atMost(New[1], New[0]),
                     Into.less(New[0], Into.add(New[1], New[2]))});
  return New[0];
}

ExprId Rewriter::operator()(ExprId Root) {
  // Without recursion, as a path condition is as deep as its function is long.
  std::vector<ExprId> Work{Root};
  while (!Work.empty()) {
    ExprId Id = Work.back();
    Expr E = From[Id];
    size_t Waiting = Work.size();
    for (unsigned I = 0; I < numOperands(E.Operation); ++I)
      if (!Done.count(E.Operands[I]))
        Work.push_back(E.Operands[I]);
    if (Work.size() > Waiting)
      continue;
    Work.pop_back();
    if (!Done.count(Id))
      Done.emplace(Id, rebuild(E));
  }
  return Done.at(Root);
}

} // namespace gpubounds
