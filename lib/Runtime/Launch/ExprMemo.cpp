#include "Runtime/Launch/ExprMemo.h"

#include <algorithm>

namespace gpubounds {

ExprMemo::ExprMemo(const ExprList &Exprs) : Values(Exprs.size()) {
  std::vector<uint32_t> Bits(Exprs.size());
  for (ExprId I = 0; I < Exprs.size(); ++I) {
    const Expr &E = Exprs[I];
    if (E.Operation == Op::Constant) {
      Values[I] = E.Value;
    } else if (E.Operation == Op::Input) {
      Bits[I] = uint32_t(1) << Leaves.size() % 32;
      Leaves.push_back({E.Source, I, Bits[I]});
    } else {
      auto [A, B, C] = E.Operands;
      for (unsigned N = 0; N < numOperands(E.Operation); ++N)
        Bits[I] |= Bits[E.Operands[N]];
      Steps.push_back({Bits[I] ? Bits[I] : 1, E.Operation, I, {A, B, C}});
    }
  }
}

/// False if a value does not fit.
bool ExprMemo::redo(uint32_t Changed) {
  Wide *All = Values.data();
  for (const Step &S : Steps) {
    if (!(S.Bits & Changed))
      continue;
    Wide A = All[S.Operands[0]], B = All[S.Operands[1]];
    // Most steps are these, and a call would take longer than they do.
    if (S.Operation == Op::Add) {
      if (__builtin_add_overflow(A, B, &All[S.Own]))
        return false;
    } else if (S.Operation == Op::Min) {
      All[S.Own] = std::min(A, B);
    } else if (std::optional<Wide> Result =
                   apply(S.Operation, A, B, All[S.Operands[2]])) {
      All[S.Own] = *Result;
    } else {
      return false;
    }
  }
  return true;
}

} // namespace gpubounds
