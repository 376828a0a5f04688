gpubounds_library(GpuboundsToolchain
  Doctor.cpp Installation.cpp NvccFlags.cpp Wrapper.cpp
  USES GpuboundsSolver gpubounds_llvm ${CMAKE_DL_LIBS})
set_source_files_properties(Installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUBOUNDS_CLANG=\"${GPUBOUNDS_CLANG}\";GPUBOUNDS_CUDA=\"${CUDA_PATH}\"")
