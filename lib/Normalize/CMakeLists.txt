gpubounds_library(GpuboundsNormalize Assumptions.cpp Bitcode.cpp IndirectCalls.cpp LocalPointers.cpp Members.cpp
  Normalizer.cpp Peeling.cpp Promotion.cpp Rewrites.cpp SharedTables.cpp SpecialRegisters.cpp
  Splitting.cpp
  USES gpubounds_llvm_headers)
