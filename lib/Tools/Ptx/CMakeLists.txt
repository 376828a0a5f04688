gpubounds_library(GpuboundsCompanion Companion.cpp Objects.cpp
  USES GpuboundsPtx GpuboundsNvcc gpubounds-plugin gpubounds_llvm)
