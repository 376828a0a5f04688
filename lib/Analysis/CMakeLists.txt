gpubounds_library(GpuboundsAnalysis
  Accesses.cpp CallEffects.cpp CountedLoops.cpp Indexing.cpp InlinePtx.cpp Provenance.cpp
  PtxAccesses.cpp Signature.cpp SourceMap.cpp Waiting.cpp
  USES GpuboundsFormat GpuboundsNormalize)
