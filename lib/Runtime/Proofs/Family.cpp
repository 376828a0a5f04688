#include "Runtime/Proofs/Family.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace gpubounds {

/// Within these, the arithmetic of a family cannot overflow.
constexpr Wide MostSteps = pow2(40), LargestValue = pow2(80);

std::vector<Parameter> parametersOf(const ExprList &Exprs,
                                    const std::vector<ExprId> &Roots) {
  std::vector<bool> IsUsed(Exprs.size());
  for (ExprId Root : Roots)
    IsUsed[Root] = true;
  std::map<std::pair<InputKind, uint32_t>, Parameter::Bound> Found;
  for (size_t Id = Exprs.size(); Id--;) {
    const Expr &E = Exprs[Id];
    for (unsigned I = 0; IsUsed[Id] && I < numOperands(E.Operation); ++I)
      IsUsed[E.Operands[I]] = true;
    if (!IsUsed[Id] || E.Operation != Op::Input)
      continue;
    auto [Kind, Index] = E.Source;
    if (Kind == InputKind::ThreadIdx)
      Found[{InputKind::BlockDim, Index}] = Parameter::Exactly;
    else if (Kind == InputKind::BlockIdx)
      Found.try_emplace({InputKind::GridDim, Index}, Parameter::AtMost);
    else if (Kind == InputKind::BytesBefore || Kind == InputKind::BytesAfter ||
             Kind == InputKind::DynamicShared)
      Found[{Kind, Index}] = Parameter::AtLeast;
    else if (Kind != InputKind::Counter && Kind != InputKind::Symbol)
      Found[{Kind, Index}] = Parameter::Exactly;
  }
  std::vector<Parameter> All;
  All.reserve(Found.size());
  for (auto [Key, Kind] : Found)
    All.push_back({{Key.first, Key.second}, Kind});
  return All;
}

bool Family::covers(const std::vector<Parameter> &Parameters,
                    const std::vector<Wide> &Values) const {
  Wide T = 0;
  for (size_t I = 0; Last && !T && I < Values.size(); ++I)
    if (Parameters[I].Kind == Parameter::Exactly && Step[I])
      T = (Values[I] - Base[I]) / Step[I];
  if (T < 0 || T > Last)
    return false;
  for (size_t I = 0; I < Values.size(); ++I)
    if (Wide Over = Values[I] - Base[I] - T * Step[I];
        Over && Parameters[I].Kind !=
                    (Over > 0 ? Parameter::AtLeast : Parameter::AtMost))
      return false;
  return true;
}

std::vector<Family> familiesAround(const std::vector<Parameter> &Parameters,
                                   const std::vector<Wide> &Values) {
  // Where a pointer lies in its buffer seldom matters.
  Family Anywhere = Family::single(Values);
  std::set<uint32_t> Inner;
  for (size_t I = 0; I < Values.size(); ++I)
    if (Parameters[I].Source.Kind == InputKind::BytesBefore && Values[I] > 0)
      Anywhere.Base[I] = 0, Inner.insert(Parameters[I].Source.Index);
  if (Inner.empty())
    return {};
  // Nor does most of the room after it, in a block that many tensors share.
  std::vector<Family> All;
  for (Wide Most = 256; All.empty() || All.back().Base != Anywhere.Base;
       Most *= 2) {
    Family &Capped = All.emplace_back(Anywhere);
    for (size_t I = 0; I < Values.size(); ++I)
      if (auto [Kind, Index] = Parameters[I].Source;
          Kind == InputKind::BytesAfter && Inner.count(Index))
        Capped.Base[I] = std::min(Values[I], Most);
  }
  return All;
}

bool Family::hasShapeOf(const std::vector<Parameter> &Parameters,
                        const std::vector<Wide> &Values) const {
  for (size_t I = 0; I < Values.size(); ++I)
    if (Parameters[I].Kind == Parameter::Exactly && Base[I] != Values[I])
      return false;
  return true;
}

std::vector<Family> familiesThrough(const std::vector<Parameter> &Parameters,
                                    const std::vector<Wide> &A,
                                    const std::vector<Wide> &B) {
  // The two launches lie this many steps apart.
  Wide Apart = 0, Direction = 0;
  for (size_t I = 0; I < A.size(); ++I)
    if (Parameters[I].Kind == Parameter::Exactly && A[I] != B[I]) {
      Apart = gcd(Apart, B[I] - A[I]);
      Direction = Direction ? Direction : B[I] - A[I];
    }
  if (Direction <= 0)
    return Direction ? familiesThrough(Parameters, B, A)
                     : std::vector<Family>();
  for (size_t I = 0; I < A.size(); ++I)
    if (Parameters[I].Kind == Parameter::AtLeast)
      Apart = gcd(Apart, B[I] - A[I]);

  // The line goes down as far as what grows along it stays positive.
  Family Line = Family::single(A);
  Wide Below = pow2(32);
  for (size_t I = 0; I < A.size(); ++I) {
    Line.Step[I] =
        Parameters[I].Kind == Parameter::AtMost ? 0 : (B[I] - A[I]) / Apart;
    if (Line.Step[I] > 0)
      Below = std::min(Below, std::max<Wide>(A[I] - 1, 0) / Line.Step[I]);
  }
  std::vector<Family> Families;
  for (Wide Reach : {64, 4, 1}) {
    Family &F = Families.emplace_back(Line);
    F.Last = (Below + Apart + 1) * Reach - 1;
    for (size_t I = 0; I < A.size(); ++I)
      F.Base[I] = Parameters[I].Kind == Parameter::AtMost
                      ? std::max(A[I], B[I]) * (A[I] == B[I] ? 1 : Reach)
                      : A[I] - Below * F.Step[I];
    if (F.Last > MostSteps)
      Families.pop_back();
  }
  return Families;
}

std::string encode(const std::vector<Family> &Families) {
  std::vector<Wide> Numbers;
  for (const Family &F : Families) {
    Numbers.push_back(F.Last);
    Numbers.insert(Numbers.end(), F.Base.begin(), F.Base.end());
    Numbers.insert(Numbers.end(), F.Step.begin(), F.Step.end());
  }
  return {reinterpret_cast<const char *>(Numbers.data()),
          Numbers.size() * sizeof(Wide)};
}

std::vector<Family> decodeFamilies(const std::string &Encoded,
                                   size_t NumParameters) {
  size_t Each = 1 + 2 * NumParameters;
  if (Encoded.empty() || Encoded.size() % (Each * sizeof(Wide)))
    return {};
  std::vector<Wide> Numbers(Encoded.size() / sizeof(Wide));
  std::memcpy(Numbers.data(), Encoded.data(), Encoded.size());
  for (size_t I = 0; I < Numbers.size(); ++I)
    if (Wide Most = I % Each ? LargestValue : MostSteps;
        Numbers[I] > Most || Numbers[I] < -Most)
      return {};
  std::vector<Family> Families;
  for (auto At = Numbers.begin(); At != Numbers.end(); At += Each)
    Families.push_back({{At + 1, At + 1 + NumParameters},
                        {At + 1 + NumParameters, At + Each},
                        *At});
  return Families;
}

} // namespace gpubounds
