gpubounds_library(GpuboundsAnalysis
  Accesses.cpp CallEffects.cpp Deciding.cpp Geometry.cpp Indexing.cpp Induction.cpp InlinePtx.cpp
  Provenance.cpp PtxAccesses.cpp Signature.cpp SourceMap.cpp Waiting.cpp
  USES GpuboundsFormat GpuboundsNormalize)
