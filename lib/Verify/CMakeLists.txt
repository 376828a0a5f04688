gpubounds_library(GpuboundsVerify
  Compile.cpp Description.cpp Expressions.cpp Results.cpp Verifier.cpp
  USES GpuboundsProver gpubounds_llvm)
