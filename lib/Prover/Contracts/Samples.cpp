#include "Prover/Contracts/Samples.h"

#include <random>

namespace gpubounds {

constexpr Wide Overflow = -pow2(120);

/// The first launches have equal arguments, from small to large. In the rest
/// they differ. Some are no multiple of a tile.
static Wide sampleInput(Input Source, unsigned Launch) {
  constexpr Wide Sizes[] = {2, 8, 32, 128, 1040, 4096, 65552, 1 << 24};
  constexpr Wide Blocks[][3] = {{8, 2, 1},   {32, 1, 1}, {16, 16, 2},
                                {256, 1, 1}, {4, 4, 4},  {1024, 1, 1}};
  constexpr Wide Grids[][3] = {
      {1, 1, 1}, {4, 2, 2}, {2, 8, 1}, {4096, 64, 4}, {1 << 18, 1, 1}};
  switch (Source.Kind) {
  case InputKind::Field: {
    std::minstd_rand Random(Launch * 7919 + Source.Index * 104729 + 1);
    Random.discard(2);
    return Sizes[Launch < std::size(Sizes) ? Launch
                                           : Random() % (Launch % 2 ? 3 : 6)];
  }
  case InputKind::BlockDim:
    return Blocks[Launch % std::size(Blocks)][Source.Index];
  case InputKind::GridDim:
    return Grids[Launch % std::size(Grids)][Source.Index];
  case InputKind::DynamicShared:
    return 1 << 18;
  case InputKind::ClusterBlocks:
    return 8;
  default:
    // Room for a large table, but not for whatever an int may hold.
    return 1 << (Launch == Samples::Large ? 27 : 30);
  }
}

unsigned Samples::weightOf(unsigned Launch) {
  constexpr unsigned FirstRealistic = 4, LastEqual = 7, Heavy = 16;
  return Launch >= FirstRealistic && Launch <= LastEqual ? Heavy : 1;
}

Samples::Values Samples::evaluate(AtomId Id) {
  if (auto It = Known.find(Id); It != Known.end())
    return It->second;
  const Atom &A = Atoms[Id];
  Values Operands[3] = {}, Result;
  for (size_t I = 0; I < A.Operands.size(); ++I)
    Operands[I] = evaluate(A.Operands[I]);
  auto Given = [&](unsigned Launch) {
    return A.Source.Kind == InputKind::BytesBefore
               ? BytesBefore
               : sampleInput(A.Source, Launch) + (A.IsAddress ? pow2(46) : 0);
  };
  for (unsigned I = 0; I < Count; ++I)
    Result[I] = A.Operation == Op::Input
                    ? std::clamp(Given(I), *A.Range.Low, *A.Range.High)
                    : apply(*A.Operation, Operands[0][I], Operands[1][I],
                            Operands[2][I])
                          .value_or(Overflow);
  return Known[Id] = Result;
}

Samples::Values Samples::evaluate(const Polynomial &P) {
  Values Sum{};
  if (P.isTooLarge())
    Sum.fill(Overflow);
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Values Product;
    Product.fill(Coefficient);
    for (AtomId Id : Factors) {
      Values Factor = evaluate(Id);
      for (unsigned I = 0; I < Count; ++I)
        Product[I] = apply(Op::Mul, Product[I], Factor[I]).value_or(Overflow);
    }
    for (unsigned I = 0; I < Count; ++I)
      Sum[I] = apply(Op::Add, Sum[I], Product[I]).value_or(Overflow);
  }
  return Sum;
}

Samples::Mask Samples::holds(const Polynomial &Slack) {
  Values All = evaluate(Slack);
  Mask Result;
  for (unsigned I = 0; I < Count; ++I)
    Result[I] = All[I] >= 0;
  return Result;
}

Samples::Mask Samples::withSeveralBlocks() {
  Mask Result;
  for (unsigned I = 0; I < Count; ++I)
    Result[I] = sampleInput({InputKind::GridDim, 0}, I) > 2;
  return Result;
}

Samples::Mask Samples::withModestProducts(const Polynomial &P) {
  Mask Result = ~Mask();
  for (const auto &[Factors, Coefficient] : P.terms()) {
    if (Factors.size() > 1)
      Result &= holds(Polynomial(pow2(31)) - Polynomial(Factors, 1));
    for (AtomId Id : Factors) {
      if (!Modest.contains(Id)) {
        Mask Own = ~Mask();
        for (const Polynomial &Operand : Atoms[Id].Operands)
          Own &= withModestProducts(Operand);
        Modest[Id] = Own;
      }
      Result &= Modest[Id];
    }
  }
  return Result;
}

llvm::SmallVector<bool> Samples::holdsIfLopsided(const Polynomial &Slack) {
  llvm::SmallVector<bool> Each;
  for (const auto &[Factors, Coefficient] : Slack.terms())
    if (Factors.size() == 1 && Atoms[Factors[0]].Operation == Op::Input &&
        Atoms[Factors[0]].Source.Kind == InputKind::Field)
      Each.push_back(holds(Slack + Polynomial(Coefficient) * (1 << 16))[0]);
  return Each;
}

} // namespace gpubounds
