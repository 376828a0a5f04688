// The conditions on a launch that proofs leave behind, and the contract that
// they add up to.
#pragma once

#include "Format/Descriptor.h"
#include "Prover/Contracts/Atoms.h"

namespace gpubounds {

/// True if all the uniform polynomials of some way are not negative.
struct Clause {
  using Way = std::vector<Polynomial>;
  std::vector<Way> Ways;
};

class ContractBuilder {
public:
  explicit ContractBuilder(const AtomTable &Atoms) : Atoms(Atoms) {}

  /// \p Sites are those that rest on it.
  void add(const Clause &C, llvm::ArrayRef<uint32_t> Sites = {});
  /// Those that no other implies.
  std::vector<Clause> clauses() const;
  /// Empty if nothing was added. \p Parts gets each of clauses(), with no text.
  ExprList finish(std::vector<ContractClause> *Parts = nullptr);

private:
  struct Instance {
    std::vector<Wide> Constants;
    IdSet Sites;
  };

  ExprId lower(const Polynomial &P);
  ExprId lower(AtomId Id);

  const AtomTable &Atoms;
  ExprBuilder Builder;
  /// Clauses that differ only in their constants, as those of a[i] and
  /// a[i + 1] do. Each list has no clause that another implies.
  std::map<std::vector<Clause::Way>, std::vector<Instance>> ByShape;
  std::map<AtomId, ExprId> Lowered;
};

} // namespace gpubounds
