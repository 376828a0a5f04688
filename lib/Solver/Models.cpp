#include "Solver/Models.h"

namespace gpubounds {

Wide Assignment::at(Input In) const {
  auto It = Values.find({In.Kind, In.Index});
  return It == Values.end() ? 0 : It->second;
}

std::optional<Wide> Assignment::evaluate(const ExprList &Exprs) const {
  std::vector<Wide> Scratch;
  return gpubounds::evaluate(Exprs, [&](Input In) { return at(In); }, Scratch);
}

static std::string termName(ExprId Id) { return "t" + std::to_string(Id); }
static std::string truthName(ExprId Id) { return "b" + std::to_string(Id); }

static std::string termOf(const Expr &E) {
  std::string A = termName(E.Operands[0]), B = termName(E.Operands[1]),
              C = termName(E.Operands[2]);
  switch (E.Operation) {
  case Op::Add:
    return "(+ " + A + " " + B + ")";
  case Op::Mul:
    return "(* " + A + " " + B + ")";
  case Op::Div:
    return "(ite (>= " + B + " 1) (div " + A + " " + B + ") 0)";
  case Op::Mod:
    return "(ite (>= " + B + " 1) (mod " + A + " " + B + ") " + A + ")";
  case Op::Min:
    return "(ite (<= " + A + " " + B + ") " + A + " " + B + ")";
  case Op::Max:
    return "(ite (>= " + A + " " + B + ") " + A + " " + B + ")";
  case Op::Select:
    return "(ite " + truthName(E.Operands[0]) + " " + B + " " + C + ")";
  case Op::Wrap:
    return "(ite (and (<= " + B + " " + A + ") (< " + A + " (+ " + B + " " + C +
           "))) " + A + " (+ " + B + " (mod (- " + A + " " + B + ") " + C +
           ")))";
  case Op::Pow2: {
    std::string Text;
    for (unsigned Bit = 0; Bit < 63; ++Bit)
      Text += "(ite (<= " + A + " " + std::to_string(Bit) + ") " +
              toString(pow2(Bit)) + " ";
    return Text + toString(pow2(63)) + std::string(63, ')');
  }
  default:
    return smtNumber(E.Value);
  }
}

/// Binds each expression as a number and as a truth value. Z3 would keep a
/// define-fun for ever, and put it in every later model.
static std::string queryOf(const ExprList &Exprs) {
  std::string Declarations, Bindings, Goal = truthName(Exprs.size() - 1);
  size_t Open = 0;
  auto Bind = [&](const std::string &Name, const std::string &Value) {
    Bindings += "(let ((" + Name + " " + Value + "))\n";
    ++Open;
  };
  for (ExprId Id = 0; Id < Exprs.size(); ++Id) {
    const Expr &E = Exprs[Id];
    std::string Name = termName(Id);
    if (E.Operation == Op::Input || E.Operation == Op::BitAnd)
      Declarations += "(declare-const " + Name + " Int)\n";
    else
      Bind(Name, termOf(E));
    // Only bounded: a solution is evaluated exactly before it is believed.
    for (unsigned I = 0; E.Operation == Op::BitAnd && I < 2; ++I)
      Goal += " (=> " + truthName(E.Operands[I]) + " (<= 0 " + Name + " " +
              termName(E.Operands[I]) + "))";
    if (E.Operation == Op::Min || E.Operation == Op::Max)
      Bind(truthName(Id), (E.Operation == Op::Min ? "(and " : "(or ") +
                              truthName(E.Operands[0]) + " " +
                              truthName(E.Operands[1]) + ")");
    else
      Bind(truthName(Id), "(>= " + Name + " 0)");
  }
  return Declarations + "(assert " + Bindings + "(and " + Goal + ")" +
         std::string(Open, ')') + ")\n";
}

Solution ModelFinder::solve(ExprId Condition) {
  constexpr size_t LargestQuery = 5000;
  constexpr int UndecidedCost = 25;
  if (std::optional<Wide> Fixed = L.asConstant(Condition))
    return {*Fixed >= 0 ? Answer::Sat : Answer::Unsat};
  ExprList Exprs = L.extract(Condition);
  if (QueriesLeft-- <= 0 || Exprs.size() > LargestQuery)
    return {};
  std::vector<std::string> Names;
  std::vector<Input> Inputs;
  for (ExprId Id = 0; Id < Exprs.size(); ++Id)
    if (Exprs[Id].Operation == Op::Input) {
      Names.push_back(termName(Id));
      Inputs.push_back(Exprs[Id].Source);
    }
  Answer Reply = Z3.check(queryOf(Exprs), Names);
  if (Reply.Result == Answer::Unknown)
    QueriesLeft -= UndecidedCost;
  Solution Found{Reply.Result};
  for (size_t I = 0; I < Reply.Values.size(); ++I)
    Found.Values[Inputs[I]] = Reply.Values[I];
  return Found && !(Found.Values.evaluate(Exprs) >= 0) ? Solution() : Found;
}

Solution ModelFinder::minimise(ExprId Condition, ExprId Cost, Wide Floor,
                               Solution Start) {
  // Steps that grow from the floor find a small answer in few queries.
  for (Wide Step = 0; Start && QueriesLeft > 0; Step = Step * 8 + 1) {
    Wide Best = Start.Values.valueOf(L, Cost);
    if (Best <= Floor)
      break;
    Wide Try = Floor + std::min(Step, (Best - Floor - 1) / 2);
    if (Solution Better =
            solve(L.both(Condition, L.atMost(Cost, L.constant(Try)))))
      Start = std::move(Better);
    else
      Floor = Try + 1;
    Step = std::min(Step, pow2(64));
  }
  return Start;
}

} // namespace gpubounds
