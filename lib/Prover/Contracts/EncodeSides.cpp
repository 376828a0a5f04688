// Pointers that are chosen among objects. An access through one is proved once
// for each, under the guards of that choice.
#include "Prover/Contracts/PolynomialEncoder.h"

using namespace llvm;

namespace gpubounds {

/// The phi or select that last chose \p Pointer's object, if that is always the
/// same one. A loop may step the pointer after that.
Instruction *PolynomialEncoder::choiceBehind(Value *Pointer) {
  SmallPtrSet<Value *, 8> Seen;
  SmallVector<Value *> Work{Pointer};
  Instruction *Choice = nullptr;
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (!Seen.insert(V).second)
      continue;
    Derivation D = Kernel.Pointers.derivationOf(V);
    auto *Phi = dyn_cast<PHINode>(V);
    if (D.From)
      Work.push_back(D.From);
    else if (D.Kind == Derivation::Merged && Phi && !isMerge(*Phi))
      append_range(Work, Phi->incoming_values());
    else if (D.Kind != Derivation::Merged || Choice)
      return nullptr;
    else
      Choice = cast<Instruction>(V);
  }
  return Choice;
}

bool PolynomialEncoder::addSides(Value *Pointer, const Side &Outer,
                                 std::vector<Side> &All, unsigned Depth) {
  constexpr unsigned MostSides = 8, DeepestChoice = 8;
  Origins From = Kernel.Pointers.originsOf(Pointer);
  if (From.Objects.size() == 1) {
    All.emplace_back(Outer).Object = From.Objects[0];
    return All.size() <= MostSides;
  }
  Instruction *Choice = Depth < DeepestChoice ? choiceBehind(Pointer) : nullptr;
  if (!Choice)
    return false;
  auto *Phi = dyn_cast<PHINode>(Choice);
  Term Chosen = settled(Choice, Choice->getParent());
  for (auto [Index, Incoming] : enumerate(mergedValues(Choice))) {
    Facts Guards = Phi ? guardsInto(*Phi, Index) : Facts();
    if (!Phi)
      assume(Choice->getOperand(0), Index == 0, Choice->getParent(), Guards);
    Term Own =
        settled(Incoming, Phi ? ProgramPoint(Phi->getIncomingBlock(Index),
                                             Phi->getParent())
                              : Choice->getParent());
    Side Inner{0, Outer.Where,
               derived(Outer.Shift.Value + Own.Value - Chosen.Value,
                       Outer.Shift, derived(0, Own, Chosen)),
               Outer.IsGuarded && !Guards.empty()};
    Inner.Where.Narrowed =
        &Scopes.emplace_back(Scope{&scopeAt(Outer.Where), std::move(Guards)});
    if (!addSides(Incoming, Inner, All, Depth + 1))
      return false;
  }
  return true;
}

std::vector<Side> PolynomialEncoder::sidesOf(const Access &A) {
  Side Whole{A.From.Objects[0], ProgramPoint(A)};
  if (A.From.Objects.size() == 1)
    return {Whole};
  std::vector<Side> All;
  return addSides(A.Pointer, Whole, All, 0) ? All : std::vector<Side>();
}

} // namespace gpubounds
