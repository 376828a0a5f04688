gpubounds_library(GpuboundsAnalysis
  Accesses.cpp CallEffects.cpp CountedLoops.cpp FatBinary.cpp Indexing.cpp InlinePtx.cpp
  Provenance.cpp PtxAccesses.cpp Signature.cpp SourceMap.cpp Waiting.cpp
  USES GpuboundsContract GpuboundsNormalize)
