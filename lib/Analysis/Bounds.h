// The bounds of an access, for the prover, the proofs at launch, the model and
// the checks alike.
#pragma once

#include "Analysis/Accesses.h"
#include "Format/Window.h"

namespace gpubounds {

/// Where its predicate holds, an access must lie in each of the windows.
template <class Number> struct AccessBounds {
  Number Offset, Length;
  /// Its object's, and then those of Access::Within.
  llvm::SmallVector<Window<Number>, 2> Windows;

  /// It does if none of these is negative.
  template <class Algebra>
  llvm::SmallVector<Number, 2> slacks(Algebra &N) const {
    llvm::SmallVector<Number, 2> All;
    for (const Window<Number> &W : Windows)
      llvm::append_range(All, slacksIn(W, Offset, Length, N));
    return All;
  }
};

/// \p N gives offsets in the window of the access's object, and that window.
template <class Algebra> auto boundsOf(const Access &A, Algebra &N) {
  assert(A.Pointer && "a call has no bounds");
  auto Whole = N.objectWindow(A);
  AccessBounds<decltype(Whole.Start)> Bounds{
      N.offsetOf(A, A.Pointer), N.read(A.Length, /*IsSigned=*/false), {Whole}};
  for (const SubObject &Part : A.Within) {
    auto Start =
        N.sub(N.offsetOf(A, Part.Entry), N.read(Part.Into, /*IsSigned=*/true));
    Bounds.Windows.push_back({Start, N.constant(0),
                              Part.Bytes
                                  ? N.read(Part.Bytes, /*IsSigned=*/false)
                                  : N.sub(Whole.After, Start)});
  }
  return Bounds;
}

} // namespace gpubounds
