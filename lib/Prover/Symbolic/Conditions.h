// Comparisons and switches, as conditions in a Logic.
#pragma once

#include "Support/Logic.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

namespace gpubounds {

/// \p A and \p B are the operands, read as \p P reads them.
inline ExprId compare(Logic &L, llvm::CmpInst::Predicate P, ExprId A,
                      ExprId B) {
  using llvm::ICmpInst;
  ExprId Holds = ICmpInst::isEquality(P)                  ? L.equal(A, B)
                 : ICmpInst::isLT(P) || ICmpInst::isGE(P) ? L.less(A, B)
                                                          : L.atMost(A, B);
  return P == ICmpInst::ICMP_NE || ICmpInst::isGE(P) || ICmpInst::isGT(P)
             ? L.negate(Holds)
             : Holds;
}

/// Whether \p Switch goes to \p To, if its value as a signed number is \p
/// Chosen.
inline ExprId goesTo(Logic &L, const llvm::SwitchInst &Switch,
                     const llvm::BasicBlock *To, ExprId Chosen) {
  bool IsDefault = Switch.getDefaultDest() == To;
  ExprId Matches = L.truth(false);
  for (const auto &Case : Switch.cases())
    if ((Case.getCaseSuccessor() == To) != IsDefault)
      Matches = L.either(
          Matches,
          L.equal(Chosen, L.constant(Case.getCaseValue()->getSExtValue())));
  return IsDefault ? L.negate(Matches) : Matches;
}

/// A switch comes into a block once for each case, and one edge covers them
/// all.
template <typename Range> auto distinct(Range Blocks) {
  return llvm::SmallSetVector<const llvm::BasicBlock *, 4>(llvm::from_range,
                                                           Blocks);
}

} // namespace gpubounds
