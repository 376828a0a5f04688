#include "Prover/Contracts/Query.h"
#include "Solver/Solver.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace gpubounds {
namespace {

class QueryWriter {
public:
  QueryWriter(const AtomTable &Atoms, const Support &Why)
      : Atoms(Atoms), Why(Why), Undefined(Why.Atoms.begin(), Why.Atoms.end()),
        Defined(Why.Atoms) {}

  std::string notNegative(const Polynomial &P) {
    return "(>= " + sum(P) + " 0)";
  }
  void require(const std::string &Formula) {
    Assertions += "(assert " + Formula + ")\n";
  }
  bool isUsable(const Fact &F) const { return Why.Needs.includes(F.Needs); }
  void require(const Lemma &L);
  void defineAll();
  /// Defines the \p Count atoms that are nearest to what is written so far.
  /// Gives all that it has met.
  SetVector<AtomId> defineNearest(unsigned Count);
  std::string text() const {
    return IsTooLarge ? "" : Declarations + Assertions;
  }

private:
  std::string sum(const Polynomial &P);
  const std::string &variable(const Monomial &Factors);
  void define(AtomId Id);

  const AtomTable &Atoms;
  const Support &Why;
  SmallVector<AtomId> Undefined;
  IdSet Defined;
  /// Named in order of appearance, so that like queries read the same.
  std::map<Monomial, std::string> Variables;
  SetVector<AtomId> Met;
  std::string Declarations, Assertions;
  bool IsTooLarge = false;
};

const std::string &QueryWriter::variable(const Monomial &Factors) {
  auto [It, IsNew] =
      Variables.try_emplace(Factors, "v" + std::to_string(Variables.size()));
  const std::string &Name = It->second;
  if (!IsNew)
    return Name;
  Declarations += "(declare-const " + Name + " Int)";
  Interval Range = Atoms.range({Factors, 1});
  if (Range.Low)
    Declarations += "(assert (>= " + Name + " " + smtNumber(*Range.Low) + "))";
  if (Range.High)
    Declarations += "(assert (<= " + Name + " " + smtNumber(*Range.High) + "))";
  Declarations += "\n";
  Met.insert_range(Factors);
  for (AtomId Id : Factors)
    if (isUniform(Id) && !is_contained(Defined, Id)) {
      Defined.insert(Id);
      Undefined.push_back(Id);
    }
  return Name;
}

std::string QueryWriter::sum(const Polynomial &P) {
  IsTooLarge |= P.isTooLarge();
  std::string Text = "(+ " + smtNumber(P.constantTerm());
  for (const auto &[Factors, Coefficient] : P.terms())
    if (!Factors.empty())
      Text += " (* " + smtNumber(Coefficient) + " " + variable(Factors) + ")";
  return Text + ")";
}

void QueryWriter::require(const Lemma &L) {
  std::string B = sum(L.B);
  if (L.IsEquation) {
    std::string Product = sum(L.A * L.B);
    require("(=> (= " + B + " 0) (= " + Product + " 0))");
    return;
  }
  // Naming the two sides spares Z3 the search for a cutting plane.
  require("(or (>= " + B + " 0) (<= " + B + " (- 1)))");
  if (L.A.asConstant())
    return;
  std::string A = notNegative(L.A), Product = notNegative(L.A * L.B);
  require("(=> (and " + A + " (>= " + B + " 0)) " + Product + ")");
}

void QueryWriter::define(AtomId Id) {
  const Atom &A = Atoms[Id];
  for (const Fact &F : A.Known) {
    if (!isUsable(F) || F.Slack.isTooLarge())
      continue;
    std::string Formula = notNegative(F.Slack);
    require(Atoms.isNeverNegative(F.Premise)
                ? Formula
                : (Twine("(=> ") + notNegative(F.Premise) + " " + Formula + ")")
                      .str());
  }
  if (A.Cases.empty())
    return;
  std::string Either = "(or";
  for (const Case &C : A.Cases) {
    Either += " (and (= " + sum(Polynomial::of(Id) - C.Value) + " 0)";
    for (const Fact &F : C.When)
      if (isUsable(F))
        Either += " " + notNegative(F.Slack);
    Either += ")";
  }
  require(Either + ")");
}

void QueryWriter::defineAll() {
  while (!Undefined.empty())
    define(Undefined.pop_back_val());
}

SetVector<AtomId> QueryWriter::defineNearest(unsigned Count) {
  for (size_t Next = 0; Next < Met.size() && Count; ++Next)
    if (AtomId Id = Met[Next]; is_contained(Defined, Id))
      define(Id), --Count;
  return Met;
}

} // namespace

std::string writeQuery(const Polynomial &Slack, const Scope &Where,
                       const Support &Why, const AtomTable &Atoms,
                       const BoundSearch &Search) {
  QueryWriter Query(Atoms, Why);
  Query.require("(not " + Query.notNegative(Slack) + ")");
  for (const Scope *S : scopesAround(Where))
    for (const Fact &Guard : S->Guards)
      if (Query.isUsable(Guard) && is_contained(Why.Atoms, Guard.Slack.top()))
        Query.require(Query.notNegative(Guard.Slack));
  for (uint64_t Id : Why.Conditions)
    Query.require(Query.notNegative(Search.condition(Id)));
  for (uint64_t Id : Why.Lemmas)
    Query.require(Search.lemma(Id));
  Query.defineAll();
  return Query.text();
}

std::string writeShortQuery(const Polynomial &Slack, const Scope &Where,
                            const Support &Why, const AtomTable &Atoms,
                            const BoundSearch &Search,
                            const Theorems &Earlier) {
  QueryWriter Query(Atoms, Why);
  Query.require("(not " + Query.notNegative(Slack) + ")");
  SetVector<AtomId> Near = Query.defineNearest(MostNearAtoms);
  auto IsNear = [&](const Polynomial &P) {
    return !P.top() || Near.contains(P.top());
  };
  for (const Scope *S : scopesAround(Where))
    for (const Fact &Guard : S->Guards)
      if (Query.isUsable(Guard) && IsNear(Guard.Slack))
        Query.require(Query.notNegative(Guard.Slack));
  for (uint64_t Id : Why.Conditions)
    if (IsNear(Search.condition(Id)))
      Query.require(Query.notNegative(Search.condition(Id)));
  for (uint64_t Id : Why.Lemmas)
    if (IsNear(Search.lemma(Id).B))
      Query.require(Search.lemma(Id));
  for (AtomId Id : Near)
    for (const Theorem *T : Earlier.about(Id, Where, Why))
      Query.require(Query.notNegative(T->Slack));
  return Query.text();
}

} // namespace gpubounds
