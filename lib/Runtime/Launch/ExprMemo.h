// Evaluates one expression again and again. Only what depends on an input that
// has changed is worked out anew.
#pragma once

#include "Support/Expr.h"

namespace gpubounds {

class ExprMemo {
public:
  /// For the last of \p Exprs, which must not be empty.
  explicit ExprMemo(const ExprList &Exprs);

  /// As gpubounds::evaluate.
  template <class ReadInput> std::optional<Wide> evaluate(ReadInput Read) {
    uint32_t Changed = IsComplete ? 0 : ~uint32_t(0);
    for (const Leaf &L : Leaves)
      if (Wide Value = Read(L.Source); Value != Values[L.Own])
        Values[L.Own] = Value, Changed |= L.Bit;
    if (Changed)
      IsComplete = redo(Changed);
    return IsComplete ? std::optional(Values.back()) : std::nullopt;
  }

private:
  /// Inputs share their bits if there are many.
  struct Leaf {
    Input Source;
    ExprId Own;
    uint32_t Bit;
  };
  struct Step {
    uint32_t Bits; ///< Of the inputs that it depends on. Never 0.
    Op Operation;
    ExprId Own, Operands[3];
  };
  bool redo(uint32_t Changed);

  std::vector<Leaf> Leaves;
  std::vector<Step> Steps;
  std::vector<Wide> Values;
  bool IsComplete = false;
};

} // namespace gpubounds
