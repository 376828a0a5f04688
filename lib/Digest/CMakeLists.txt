gpubounds_library(GpuboundsDigest
  Digest.cpp Html.cpp Reader.cpp Sarif.cpp Terminal.cpp
  USES GpuboundsAnalysis gpubounds_llvm)
