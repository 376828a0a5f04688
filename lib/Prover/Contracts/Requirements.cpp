#include "Prover/Contracts/Requirements.h"
#include "Format/Wording.h"
#include "Support/JsonText.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace gpubounds {
namespace {

class Describer {
public:
  Describer(const AtomTable &Atoms, const KernelAccesses &Kernel)
      : Atoms(Atoms), Kernel(Kernel) {}

  std::string condition(const Polynomial &Slack) const;
  /// Whether \p Slack is about the size of a buffer or of dynamic shared
  /// memory.
  std::optional<AtomId> sizeIn(const Polynomial &Slack) const;

private:
  std::string sum(const Polynomial &P) const;
  std::string grouped(const Polynomial &P) const;
  std::string atom(AtomId Id) const;
  std::string spellOut(AtomId Id) const;
  std::string amount(const Polynomial &Bytes, const Object *O) const;

  const AtomTable &Atoms;
  const KernelAccesses &Kernel;
  mutable DenseMap<AtomId, std::string> Texts;
};

std::string Describer::atom(AtomId Id) const {
  // Where operands are shared, the text doubles at each level.
  constexpr size_t LongestText = 1000;
  if (!Texts.contains(Id)) {
    std::string Text = spellOut(Id);
    Texts[Id] = Text.size() > LongestText ? "(...)" : Text;
  }
  return Texts.at(Id);
}

std::string Describer::spellOut(AtomId Id) const {
  const Atom &A = Atoms[Id];
  switch (*A.Operation) {
  case Op::Input:
    return describeInput(A.Source, Kernel.Params.fields(),
                         Kernel.Pointers.objects());
  case Op::Min:
  case Op::Max:
    return (A.Operation == Op::Min ? "min(" : "max(") + sum(A.Operands[0]) +
           ", " + sum(A.Operands[1]) + ")";
  case Op::Div:
    return "floor(" + grouped(A.Operands[0]) + "/" + grouped(A.Operands[1]) +
           ")";
  case Op::Pow2:
    return "(1 << " + grouped(A.Operands[0]) + ")";
  case Op::Select:
    return "(" + condition(A.Operands[0]) + " ? " + sum(A.Operands[1]) + " : " +
           sum(A.Operands[2]) + ")";
  default:
    return "(" + grouped(A.Operands[0]) +
           (A.Operation == Op::Mod ? " mod " : " & ") + grouped(A.Operands[1]) +
           ")";
  }
}

std::string Describer::sum(const Polynomial &P) const {
  std::string Text;
  for (bool Positive : {true, false})
    for (const auto &[Factors, Coefficient] : P.terms()) {
      if ((Coefficient > 0) != Positive)
        continue;
      SmallVector<std::string> Parts;
      if (Wide Size = Positive ? Coefficient : -Coefficient;
          Size != 1 || Factors.empty())
        Parts.push_back(toString(Size));
      for (AtomId Id : reverse(Factors))
        Parts.push_back(atom(Id));
      Text += Text.empty() ? (Positive ? "" : "-") : (Positive ? " + " : " - ");
      Text += join(Parts, "*");
    }
  return Text.empty() ? "0" : Text;
}

std::string Describer::grouped(const Polynomial &P) const {
  std::string Text = sum(P);
  return Text.find_first_of("* ") == std::string::npos ? Text
                                                       : "(" + Text + ")";
}

std::string Describer::amount(const Polynomial &Bytes, const Object *O) const {
  if (O && O->ElementBytes)
    if (std::optional<Polynomial> Count = Bytes.exactQuotient(O->ElementBytes))
      return sum(*Count) + " " +
             (O->ElementType.empty() ? "element" : O->ElementType) +
             (*Count == 1 ? "" : "s");
  return sum(Bytes) + " bytes";
}

std::optional<AtomId> Describer::sizeIn(const Polynomial &Slack) const {
  for (const Polynomial::Term &T : Slack.terms())
    for (AtomId Id : T.Factors)
      if (Atoms[Id].Operation == Op::Input &&
          is_contained({InputKind::DynamicShared, InputKind::BytesBefore,
                        InputKind::BytesAfter},
                       Atoms[Id].Source.Kind))
        return Id;
  return std::nullopt;
}

std::string Describer::condition(const Polynomial &Slack) const {
  if (std::optional<AtomId> Size = sizeIn(Slack)) {
    Input Source = Atoms[*Size].Source;
    Polynomial Needed = Polynomial::of(*Size) - Slack;
    if (Source.Kind == InputKind::DynamicShared)
      return "dynamic shared memory holds at least " + amount(Needed, nullptr);
    const Object &O = Kernel.Pointers.objects()[Source.Index];
    if (Source.Kind == InputKind::BytesAfter)
      return O.Name + " holds at least " + amount(Needed, &O);
    bool IsNothing = all_of(Needed.terms(), [&](const Polynomial::Term &T) {
      return T.Coefficient < 0 &&
             all_of(
                 T.Factors,
                 [&](AtomId Id) { return Atoms[Id].Range.Low >= 0; });
    });
    return O.Name +
           (IsNothing ? " does not point before its buffer"
                      : " has at least " + amount(Needed, &O) + " before it");
  }
  Polynomial Reduced = Slack.quotient(std::max<Wide>(Slack.content(), 1)), Less;
  if (Reduced.top() && Reduced == -Polynomial::of(Reduced.top()))
    if (const Atom &A = Atoms[Reduced.top()]; A.Operation == Op::Mod)
      return sum(A.Operands[0]) + " is a multiple of " + sum(A.Operands[1]);
  // blockDim.x*n >= 0 says no more than n >= 0.
  if (Reduced.terms().size() == 1)
    for (AtomId Id : Monomial(Reduced.terms()[0].Factors))
      if (Atoms[Id].Range.Low > 0)
        Reduced = Reduced.coefficientOf(Id);
  for (const auto &[Factors, Coefficient] : Reduced.terms())
    if (Coefficient < 0)
      Less = Less - Polynomial(Factors, Coefficient);
  if (Less.asConstant())
    return sum(Reduced + Less) + " >= " + sum(Less);
  return sum(Less) + " <= " + sum(Reduced + Less);
}

} // namespace

ContractWords describeClauses(const std::vector<Clause> &Clauses,
                              const AtomTable &Atoms,
                              const KernelAccesses &Kernel) {
  Describer Words(Atoms, Kernel);
  ContractWords Result;
  // Sizes come first. What is printed is enough, if not all that would do.
  std::set<std::pair<bool, std::string>> Sorted;
  for (const Clause &C : Clauses) {
    std::map<std::tuple<bool, size_t, std::string>, std::set<std::string>> Ways;
    for (const Clause::Way &Way : C.Ways) {
      std::string Main = Words.condition(Way[0]);
      std::set<std::string> Side;
      for (const Polynomial &P : drop_begin(Way))
        Side.insert(Words.condition(P));
      Ways.try_emplace({!Words.sizeIn(Way[0]), Main.size(), Main}, Side);
    }
    const auto &[Shortest, Side] = *Ways.begin();
    for (const std::string &Condition : Side)
      Sorted.emplace(true, Condition);
    auto [IsAboutShape, Length, Text] = Shortest;
    constexpr size_t Longest = 240;
    std::string &Own = Result.ByClause.emplace_back();
    for (const auto &[Way, Conditions] : Ways) {
      Own.append(Own.empty() ? "" : ", or ").append(std::get<2>(Way));
      for (const std::string &Condition : Conditions)
        Own.append(" and ").append(Condition);
    }
    if (Own.size() > Longest)
      Own = asUtf8(Own.substr(0, Longest)) + "...";
    // It goes without saying, though the runtime still tests it.
    if (StringRef(Text).ends_with("before its buffer"))
      continue;
    for (const auto &[Other, Own] : drop_begin(Ways))
      if (set_is_subset(Own, Side) &&
          !StringRef(std::get<2>(Other)).contains("floor("))
        Text.append(", or ").append(std::get<2>(Other));
    Sorted.emplace(IsAboutShape, Text);
  }
  append_range(Result.Requirements, make_second_range(Sorted));
  return Result;
}

} // namespace gpubounds
