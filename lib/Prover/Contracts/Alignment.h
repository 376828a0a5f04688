// Works out what an address is a multiple of. Powers of two divide the modulus
// of every integer type, so this is exact about wrapping.
#pragma once

#include "Prover/Contracts/PolynomialEncoder.h"

namespace gpubounds {

/// An address is aligned if all of these are.
struct AlignmentTerms {
  bool HasRoot = false; ///< The pointer through which its object is entered.
  /// Values of the launch. A constant among them is not aligned.
  std::vector<Term> Values;
};

/// \p Aligned is \p A's pointer or its length.
AlignmentTerms alignmentTerms(const Access &A, llvm::Value *Aligned,
                              Provenance &Pointers, PolynomialEncoder &Encoded);

} // namespace gpubounds
