gpubounds_library(GpuboundsNormalize Assumptions.cpp Bitcode.cpp Normalizer.cpp Promotion.cpp
  USES gpubounds_llvm_headers)
