gpubounds_library(GpuboundsAnalysis Accesses.cpp CallEffects.cpp Provenance.cpp Signature.cpp SourceMap.cpp
  USES GpuboundsContract gpubounds_llvm_headers)
