gpubounds_library(GpuboundsProver
  Prover.cpp
  Contracts/Alignment.cpp Contracts/Atoms.cpp Contracts/BoundSearch.cpp Contracts/Clauses.cpp
  Contracts/EncodeGuards.cpp Contracts/EncodeLoops.cpp Contracts/EncodeReciprocals.cpp
  Contracts/EncodeSides.cpp
  Contracts/ObligationSolver.cpp
  Contracts/Polynomial.cpp Contracts/PolynomialEncoder.cpp Contracts/Projection.cpp
  Contracts/Query.cpp Contracts/Requirements.cpp Contracts/Samples.cpp Contracts/Theorems.cpp
  Counterexamples/FaultFinder.cpp Counterexamples/Witnesses.cpp
  Sets/Folding.cpp Sets/SharedReach.cpp Sets/ValueSets.cpp
  Symbolic/ExactEncoder.cpp Symbolic/KernelModel.cpp Symbolic/LaunchObligations.cpp
  Symbolic/SoundEncoder.cpp
  USES GpuboundsAnalysis GpuboundsSolver)
