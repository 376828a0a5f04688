#include "Prover/Contracts/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpubounds {

// Small enough that no sum of coefficients can overflow.
constexpr Wide LargestCoefficient = pow2(100);
constexpr size_t MostTerms = 64, HighestDegree = 8;

Polynomial::Polynomial(Monomial Factors, Wide Coefficient) {
  if (Coefficient > LargestCoefficient || Coefficient < -LargestCoefficient)
    TooLarge = true;
  else if (Coefficient)
    Terms.push_back({std::move(Factors), Coefficient});
}

Polynomial Polynomial::tooLarge() { return LargestCoefficient + 1; }

static bool comesFirst(const Polynomial::Term &A, const Polynomial::Term &B) {
  return B.Factors < A.Factors;
}

void Polynomial::normalise() {
  if (!is_sorted(Terms, comesFirst))
    std::sort(Terms.begin(), Terms.end(), comesFirst);
  size_t Kept = 0;
  for (size_t I = 0; I < Terms.size(); ++I) {
    if (Kept && Terms[Kept - 1].Factors == Terms[I].Factors)
      Terms[Kept - 1].Coefficient += Terms[I].Coefficient;
    else if (Kept++ != I)
      Terms[Kept - 1] = std::move(Terms[I]);
  }
  Terms.resize(Kept);
  erase_if(Terms, [](const Term &T) { return T.Coefficient == 0; });
  TooLarge |= Terms.size() > MostTerms || any_of(Terms, [](const Term &T) {
                return T.Factors.size() > HighestDegree ||
                       T.Coefficient > LargestCoefficient ||
                       T.Coefficient < -LargestCoefficient;
              });
  if (TooLarge)
    Terms.clear();
}

Polynomial operator+(const Polynomial &A, const Polynomial &B) {
  Polynomial Sum;
  Sum.Terms.reserve(A.Terms.size() + B.Terms.size());
  std::merge(A.Terms.begin(), A.Terms.end(), B.Terms.begin(), B.Terms.end(),
             std::back_inserter(Sum.Terms), comesFirst);
  Sum.TooLarge = A.TooLarge || B.TooLarge;
  Sum.normalise();
  return Sum;
}

Polynomial operator*(const Polynomial &A, const Polynomial &B) {
  Polynomial Product;
  Product.TooLarge = A.TooLarge || B.TooLarge;
  Product.Terms.reserve(A.Terms.size() * B.Terms.size());
  for (const Polynomial::Term &X : A.Terms)
    for (const Polynomial::Term &Y : B.Terms) {
      std::optional<Wide> Coefficient =
          apply(Op::Mul, X.Coefficient, Y.Coefficient);
      if (!Coefficient || *Coefficient > LargestCoefficient ||
          *Coefficient < -LargestCoefficient) {
        Product.TooLarge = true;
        continue;
      }
      Monomial Factors(X.Factors.size() + Y.Factors.size());
      std::merge(X.Factors.begin(), X.Factors.end(), Y.Factors.begin(),
                 Y.Factors.end(), Factors.begin(), std::greater<>());
      Product.Terms.push_back({std::move(Factors), *Coefficient});
    }
  Product.normalise();
  return Product;
}

bool operator<(const Polynomial &A, const Polynomial &B) {
  if (A.TooLarge != B.TooLarge)
    return B.TooLarge;
  return std::lexicographical_compare(
      A.Terms.begin(), A.Terms.end(), B.Terms.begin(), B.Terms.end(),
      [](const Polynomial::Term &X, const Polynomial::Term &Y) {
        return std::tie(X.Factors, X.Coefficient) <
               std::tie(Y.Factors, Y.Coefficient);
      });
}

std::optional<Wide> Polynomial::asConstant() const {
  if (TooLarge || top())
    return std::nullopt;
  return constantTerm();
}

Wide Polynomial::constantTerm() const {
  return !Terms.empty() && Terms.back().Factors.empty()
             ? Terms.back().Coefficient
             : 0;
}

AtomId Polynomial::top() const {
  return Terms.empty() || Terms[0].Factors.empty() ? 0 : Terms[0].Factors[0];
}

Polynomial Polynomial::varyingPart() const {
  Polynomial Part = *this;
  erase_if(Part.Terms, [](const Term &T) {
    return T.Factors.empty() || gpubounds::isUniform(T.Factors[0]);
  });
  return Part;
}

Polynomial Polynomial::coefficientOf(AtomId Atom) const {
  return quotient(of(Atom));
}

Wide Polynomial::content() const {
  Wide Divisor = 0;
  for (const Term &T : Terms)
    for (Wide Rest = T.Coefficient < 0 ? -T.Coefficient : T.Coefficient; Rest;)
      Rest = std::exchange(Divisor, Rest) % Rest;
  return Divisor;
}

Polynomial Polynomial::quotient(const Polynomial &Divisor) const {
  Polynomial Result;
  Result.TooLarge = TooLarge;
  if (Divisor.Terms.size() != 1)
    return Result;
  const auto &[By, Scale] = Divisor.Terms[0];
  for (const Term &T : Terms) {
    if (T.Coefficient % Scale != 0 ||
        !std::includes(T.Factors.begin(), T.Factors.end(), By.begin(), By.end(),
                       std::greater<>()))
      continue;
    Monomial Left;
    std::set_difference(T.Factors.begin(), T.Factors.end(), By.begin(),
                        By.end(), std::back_inserter(Left), std::greater<>());
    Result.Terms.push_back({std::move(Left), T.Coefficient / Scale});
  }
  Result.normalise();
  return Result;
}

std::optional<Polynomial>
Polynomial::exactQuotient(const Polynomial &Divisor) const {
  if (TooLarge || Divisor.Terms.empty())
    return std::nullopt;
  // Long division: the order of the terms is a monomial order.
  Polynomial Lead(Divisor.Terms[0].Factors, Divisor.Terms[0].Coefficient);
  Polynomial Result, Rest = *this;
  while (!Rest.Terms.empty()) {
    Polynomial Step =
        Polynomial(Rest.Terms[0].Factors, Rest.Terms[0].Coefficient)
            .quotient(Lead);
    Result = Result + Step;
    if (Step.Terms.empty() || Result.TooLarge)
      return std::nullopt;
    Rest = Rest - Step * Divisor;
  }
  if (Rest.TooLarge)
    return std::nullopt;
  return Result;
}

} // namespace gpubounds
