gpubounds_library(GpuboundsVerify
  BuiltCode.cpp Comments.cpp Compile.cpp Description.cpp Expressions.cpp Lift.cpp Names.cpp
  Results.cpp UnusedDescriptions.cpp Verifier.cpp
  USES GpuboundsNvcc GpuboundsProver GpuboundsPtx gpubounds_llvm)
