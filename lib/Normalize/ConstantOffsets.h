#pragma once

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Operator.h"

namespace gpubounds {

/// How far back from one access its pointer is followed for a shortcut. Each
/// link of a chain may have an access, so no limit would mean quadratic time.
constexpr unsigned MostPointerSteps = 64;

/// The pointer that \p Pointer lies a fixed distance from, which is added to
/// \p Offset. At the end of a long chain, that is \p Pointer itself.
template <typename ValueT>
ValueT *stripConstantOffsets(ValueT *Pointer, const llvm::DataLayout &DL,
                             llvm::APInt &Offset) {
  if (llvm::isa<llvm::GEPOperator>(
          getUnderlyingObject(Pointer, MostPointerSteps)))
    return Pointer;
  return Pointer->stripAndAccumulateConstantOffsets(DL, Offset,
                                                    /*AllowNonInbounds=*/true);
}

} // namespace gpubounds
