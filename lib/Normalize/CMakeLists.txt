gpubounds_library(GpuboundsNormalize Assumptions.cpp Bitcode.cpp IndirectCalls.cpp LocalPointers.cpp MarkParts.cpp
  Normalizer.cpp Parts.cpp Peeling.cpp Promotion.cpp Rewrites.cpp SharedTables.cpp SpecialRegisters.cpp
  Slots.cpp Splitting.cpp TaggedTables.cpp
  USES gpubounds_llvm_headers)
