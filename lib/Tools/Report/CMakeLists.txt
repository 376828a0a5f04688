gpubounds_library(GpuboundsReport
  Html.cpp MergedResults.cpp Reader.cpp Sarif.cpp Terminal.cpp
  USES GpuboundsFatBinary gpubounds_llvm)
