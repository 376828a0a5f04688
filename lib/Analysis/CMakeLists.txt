gpubounds_library(GpuboundsAnalysis
  Accesses.cpp Addresses.cpp CallEffects.cpp Deciding.cpp Escapes.cpp
  Geometry.cpp Indexing.cpp Induction.cpp InlinePtx.cpp
  Provenance.cpp PtxAccesses.cpp Signature.cpp SourceMap.cpp SubObjects.cpp Waiting.cpp
  USES GpuboundsPtxSyntax GpuboundsFormat GpuboundsNormalize)
