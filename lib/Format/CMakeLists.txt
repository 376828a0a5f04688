gpubounds_library(GpuboundsFormat
  Companion.cpp Compilation.cpp Descriptor.cpp Encoding.cpp Tally.cpp Wording.cpp
  USES GpuboundsSupport)

gpubounds_library(GpuboundsFatBinary FatBinary.cpp
  USES GpuboundsFormat gpubounds_llvm_headers gpubounds_lz4)
