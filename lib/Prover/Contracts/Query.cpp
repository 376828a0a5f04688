#include "Prover/Contracts/Query.h"
#include "Solver/Solver.h"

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
  std::string finish();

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

std::string QueryWriter::finish() {
  while (!Undefined.empty())
    define(Undefined.pop_back_val());
  return IsTooLarge ? "" : Declarations + Assertions;
}

} // namespace

std::string writeQuery(const Polynomial &Slack, const Scope &Where,
                       const Support &Why, const AtomTable &Atoms,
                       const BoundSearch &Search) {
  QueryWriter Query(Atoms, Why);
  Query.require("(not " + Query.notNegative(Slack) + ")");
  unsigned Depth = 0;
  for (const Scope *S = &Where; S && Depth++ < MostScopes; S = S->Parent)
    for (const Fact &Guard : S->Guards)
      if (Query.isUsable(Guard) && is_contained(Why.Atoms, Guard.Slack.top()))
        Query.require(Query.notNegative(Guard.Slack));
  for (uint64_t Id : Why.Conditions)
    Query.require(Query.notNegative(Search.condition(Id)));
  for (uint64_t Id : Why.Lemmas)
    Query.require(Search.lemma(Id));
  return Query.finish();
}

} // namespace gpubounds
