// What verification found, as text and as JSON.
#pragma once

#include "Prover/Counterexamples/FaultFinder.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

namespace gpubounds {

/// From best to worst.
enum class Outcome : uint8_t { Proved, Undecided, Violated };

struct AccessResult {
  Location Where;
  std::string Description;
  Verdict Compiled; ///< What a build gives it, with no launch in mind.
  Outcome Result = Outcome::Undecided;
  std::string Reason; ///< Why it is undecided.
  std::optional<Counterexample> Fault;
  std::vector<std::string> FaultInWords;
  std::vector<std::pair<std::string, Wide>>
      Arguments; ///< Of the faulting launch.
};

struct KernelResult {
  std::string Name;
  Location Where;
  std::vector<std::string> Requirements;
  std::vector<AccessResult> Accesses;
  /// Accesses to the shared memory that Triton lays out.
  unsigned NumLeftOut = 0;
};

Outcome worstOutcome(llvm::ArrayRef<KernelResult> Kernels);
void printText(llvm::ArrayRef<KernelResult> Kernels, llvm::raw_ostream &Out);
void printJson(llvm::ArrayRef<KernelResult> Kernels, llvm::raw_ostream &Out);

} // namespace gpubounds
