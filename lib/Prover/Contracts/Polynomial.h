// Polynomials with integer coefficients over atoms.
#pragma once

#include "Support/Expr.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace gpubounds {

/// The level is in the upper half, so an atom sorts after those it depends on.
using AtomId = uint64_t;

constexpr unsigned levelOf(AtomId Id) { return Id >> 32; }
/// Level 0 holds what is the same for every thread and known at launch.
constexpr bool isUniform(AtomId Id) { return levelOf(Id) == 0; }

/// A product of atoms, greatest first.
using Monomial = llvm::SmallVector<AtomId, 3>;

class Polynomial {
public:
  struct Term {
    Monomial Factors;
    Wide Coefficient;
  };

  Polynomial(Wide Constant = 0) : Polynomial(Monomial(), Constant) {}
  Polynomial(Monomial Factors, Wide Coefficient);
  static Polynomial of(AtomId Atom) { return {Monomial{Atom}, 1}; }
  static Polynomial tooLarge();

  friend Polynomial operator+(const Polynomial &A, const Polynomial &B);
  friend Polynomial operator*(const Polynomial &A, const Polynomial &B);
  friend Polynomial operator-(const Polynomial &A) { return A * -1; }
  friend Polynomial operator-(const Polynomial &A, const Polynomial &B) {
    return A + -B;
  }
  friend bool operator<(const Polynomial &A, const Polynomial &B);
  friend bool operator==(const Polynomial &A, const Polynomial &B) {
    return !(A < B) && !(B < A);
  }

  /// Greatest first.
  llvm::ArrayRef<Term> terms() const { return Terms; }
  /// Set for good once a coefficient or the size gets out of hand. The terms
  /// then mean nothing.
  bool isTooLarge() const { return TooLarge; }
  std::optional<Wide> asConstant() const;
  Wide constantTerm() const;
  /// The greatest atom, or 0 for a constant.
  AtomId top() const;
  bool isUniform() const { return gpubounds::isUniform(top()); }
  /// The terms that have an atom which is not uniform.
  Polynomial varyingPart() const;
  /// C, such that this is C * Atom plus terms without Atom.
  Polynomial coefficientOf(AtomId Atom) const;
  /// The greatest common divisor of the coefficients.
  Wide content() const;
  /// The terms that \p Divisor, a single term, divides, divided by it.
  Polynomial quotient(const Polynomial &Divisor) const;
  std::optional<Polynomial> exactQuotient(const Polynomial &Divisor) const;

private:
  void normalise();

  std::vector<Term> Terms;
  bool TooLarge = false;
};

} // namespace gpubounds
