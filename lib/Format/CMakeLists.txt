gpubounds_library(GpuboundsFormat
  Companion.cpp Descriptor.cpp Encoding.cpp Images.cpp Tally.cpp Wording.cpp
  USES GpuboundsSupport)

gpubounds_library(GpuboundsFatBinary FatBinary.cpp
  USES GpuboundsFormat gpubounds_llvm_headers gpubounds_lz4)
