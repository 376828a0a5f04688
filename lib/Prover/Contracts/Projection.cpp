// A guard on i / 4 or on a loop's counter also says something about i or the
// loop's start. These consequences are guesses for the search, as its bounds
// are.
#include "Prover/Contracts/BoundSearch.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned DeepestProjection = 3;
constexpr size_t MostPerGuard = 8;

static int likelySign(const Polynomial &P, Samples &Launches) {
  if (!P.isUniform() || P == 0)
    return 0;
  return Launches.holds(P).count() * 2 >= Samples::Count ? 1 : -1;
}

static void project(const Consequence &Guard, const AtomTable &Atoms,
                    Samples &Launches, unsigned Depth,
                    std::vector<Consequence> &Out) {
  AtomId Top = Guard.Slack.top();
  if (isUniform(Top) || Guard.Slack.isTooLarge() || Out.size() == MostPerGuard)
    return;
  Out.push_back(Guard);
  const Atom &A = Atoms[Top];
  Polynomial Rate = Guard.Slack.coefficientOf(Top);
  int Sign = likelySign(Rate, Launches);
  if (!Depth || !Sign || A.Operation == Op::Input)
    return;

  Facts Known = A.Known;
  std::optional<Wide> End = Sign > 0 ? A.Range.High : A.Range.Low;
  // The counter of a loop whose limit is loaded has only that limit's type.
  bool IsEndOfType =
      End && !A.Operation && (*End >= pow2(30) || *End <= -pow2(30));
  if (End && !A.Operation)
    Known.push_back({(*End - Polynomial::of(Top)) * Sign});
  for (const Fact &F : Known) {
    Polynomial Other = F.Slack.coefficientOf(Top) * -Sign;
    if (F.IsLastResort || likelySign(Other, Launches) != 1 ||
        (!Other.asConstant() && !Rate.asConstant()))
      continue;
    Consequence Next = Guard;
    Next.Slack = Guard.Slack * Other + F.Slack * Rate * Sign;
    append_range(Next.Premises,
                 std::array<Polynomial, 3>{F.Premise, Other, Rate * Sign});
    Next.Lemmas.push_back({Other, Guard.Slack});
    Next.Lemmas.push_back({Rate * Sign, F.Slack});
    Next.Why.Needs |= F.Needs;
    Next.Why.Atoms.insert(Top);
    Next.Why.IsForAnyValue |= IsEndOfType && &F == &Known.back();
    if (!Atoms.isNeverNegative(Next.Slack))
      project(Next, Atoms, Launches, Depth - 1, Out);
  }
}

/// What \p Guard and the earlier guards on the same loaded value say of others:
/// i < n and n <= 64 bound i.
static void chain(const Fact &Guard, const Scope &Own, const AtomTable &Atoms,
                  std::vector<Consequence> &Out) {
  AtomId Top = Guard.Slack.top();
  std::optional<Wide> Rate = Guard.Slack.coefficientOf(Top).asConstant();
  if (isUniform(Top) || Atoms[Top].Operation || (Rate != 1 && Rate != -1))
    return;
  unsigned Depth = 0;
  for (const Scope *S = &Own; S && Depth++ < MostScopes; S = S->Parent)
    for (const Fact &Other : S->Guards) {
      if (Other.Slack.top() != Top || Out.size() >= MostPerGuard)
        continue;
      Consequence Sum{Guard.Slack + Other.Slack, {}, {}, {Guard.Needs}};
      Sum.Why.Needs |= Other.Needs;
      Sum.Why.Atoms.insert(Top);
      if (Sum.Slack.top() < Top && !Sum.Slack.isUniform())
        Out.push_back(std::move(Sum));
    }
}

std::vector<Consequence>
consequencesOf(const Scope &Own, const AtomTable &Atoms, Samples &Launches) {
  std::vector<Consequence> All;
  for (const Fact &Guard : Own.Guards) {
    std::vector<Consequence> Found;
    project({Guard.Slack, {}, {}, {Guard.Needs}}, Atoms, Launches,
            DeepestProjection, Found);
    chain(Guard, Own, Atoms, Found);
    append_range(All, Found);
  }
  return All;
}

} // namespace gpubounds
