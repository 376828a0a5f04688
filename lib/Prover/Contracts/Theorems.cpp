#include "Prover/Contracts/Theorems.h"

using namespace llvm;

namespace gpubounds {

SmallVector<const Scope *> scopesAround(const Scope &Where) {
  SmallVector<const Scope *> All;
  for (const Scope *S = &Where; S && All.size() < MostScopes; S = S->Parent)
    All.push_back(S);
  return All;
}

void Theorems::add(const Polynomial &Slack, const Scope &Where,
                   const Support &Why) {
  // The latest are the likeliest to be in scope.
  constexpr size_t MostPerAtom = 8;
  std::vector<Theorem> &Alike = ByTop[Slack.top()];
  if (Alike.size() == MostPerAtom)
    Alike.erase(Alike.begin());
  Alike.push_back({Slack, &Where, Why.Needs, Why.Conditions});
}

SmallVector<const Theorem *> Theorems::about(AtomId Top, const Scope &Where,
                                             const Support &Why) const {
  auto It = ByTop.find(Top);
  if (It == ByTop.end())
    return {};
  SmallVector<const Scope *> Around = scopesAround(Where);
  SmallVector<const Theorem *> Found;
  for (const Theorem &T : It->second)
    if (is_contained(Around, T.Where) && Why.Needs.includes(T.Needs) &&
        Why.Conditions.includes(T.Conditions))
      Found.push_back(&T);
  return Found;
}

bool Theorems::includes(const Polynomial &Slack, const Scope &Where,
                        const Support &Why) const {
  return any_of(about(Slack.top(), Where, Why),
                [&](const Theorem *T) { return T->Slack == Slack; });
}

} // namespace gpubounds
