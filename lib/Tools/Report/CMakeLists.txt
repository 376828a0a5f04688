gpubounds_library(GpuboundsReport
  BinaryKernels.cpp Html.cpp MergedResults.cpp Reader.cpp Sarif.cpp Terminal.cpp
  USES GpuboundsPtx gpubounds_llvm)
