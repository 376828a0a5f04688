// Asks Z3 for values that make a condition true.
#pragma once

#include "Solver/Solver.h"
#include "Support/Logic.h"

namespace gpubounds {

/// Inputs that are not in it are 0.
class Assignment {
public:
  Wide &operator[](Input In) { return Values[{In.Kind, In.Index}]; }
  Wide at(Input In) const;
  /// Nothing if it overflows.
  std::optional<Wide> evaluate(const ExprList &Exprs) const;
  Wide valueOf(const Logic &L, ExprId Id) const {
    return evaluate(L.extract(Id)).value_or(-1);
  }

private:
  std::map<std::pair<InputKind, uint32_t>, Wide> Values;
};

struct Solution {
  Answer::Status Result = Answer::Unknown;
  Assignment Values;

  explicit operator bool() const { return Result == Answer::Sat; }
  bool isImpossible() const { return Result == Answer::Unsat; }
};

class ModelFinder {
public:
  /// After \p QueriesLeft queries, every answer is Unknown.
  ModelFinder(Logic &L, Solver &Z3, int &QueriesLeft)
      : L(L), Z3(Z3), QueriesLeft(QueriesLeft) {}

  Solution solve(ExprId Condition);
  /// From \p Start, a solution in which \p Cost is as near \p Floor as was
  /// found.
  Solution minimise(ExprId Condition, ExprId Cost, Wide Floor, Solution Start);

private:
  Logic &L;
  Solver &Z3;
  int &QueriesLeft;
};

} // namespace gpubounds
