gpubounds_library(GpuboundsProver
  Alignment.cpp Atoms.cpp BoundSearch.cpp Clauses.cpp EncodeGuards.cpp EncodeLoops.cpp Encoder.cpp FaultFinder.cpp
  Executions.cpp KernelModel.cpp LaunchObligations.cpp Obligations.cpp Requirements.cpp Translator.cpp Witnesses.cpp
  Polynomial.cpp Projection.cpp Prover.cpp Query.cpp Samples.cpp
  USES GpuboundsAnalysis GpuboundsNormalize GpuboundsSolver)
