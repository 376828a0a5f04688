gpubounds_library(GpuboundsNvrtc Compiler.cpp Flags.cpp Interface.cpp
  USES GpuboundsFormat GpuboundsNvcc gpubounds_llvm)

configure_file(Prelude.cuh ${PROJECT_BINARY_DIR}/lib/gpubounds/nvrtc.cuh COPYONLY)
install(FILES Prelude.cuh DESTINATION lib/gpubounds RENAME nvrtc.cuh)
