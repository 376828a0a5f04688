gpubounds_library(GpuboundsVerify
  Comments.cpp Compile.cpp Description.cpp Expressions.cpp Names.cpp Results.cpp
  UnusedDescriptions.cpp Verifier.cpp
  USES GpuboundsProver gpubounds_llvm)
