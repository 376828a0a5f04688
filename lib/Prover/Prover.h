// Gives each access of a kernel its verdict, and the kernel its contract.
#pragma once

#include "Analysis/Accesses.h"
#include "Solver/Solver.h"

namespace gpubounds {

struct Judgement {
  Verdict Result = Verdict::Checked;
  llvm::StringRef Reason;
  ExprList Contract; ///< Its own part, if details were asked for.
  /// Whether it is aligned if the pointer that enters its object is.
  bool IsAlignedWithRoot = false;
  /// What the contract needs of that pointer.
  unsigned RootAlignment = 1;
  /// If not 0, it needs only that its shared variable has this many bytes.
  uint64_t SharedEnd = 0;
};

struct KernelProof {
  /// One for each access.
  std::vector<Judgement> Judgements;
  ExprList Contract;
  std::vector<ContractClause> Clauses;
  /// The contract in words.
  std::vector<std::string> Requirements;
  /// Signed operations that cannot overflow: always, or under the contract.
  llvm::DenseMap<const llvm::Instruction *, Verdict> NoOverflow;
};

/// \p Budget caps the work, in steps. When it runs out, checks stay.
KernelProof prove(KernelAccesses &Kernel, Solver &Z3, int64_t Budget,
                  bool WithDetails);

} // namespace gpubounds
