add_library(cuda-double SHARED
  Builtins.cpp
  Context.cpp
  Cudart.cpp
  CudartLaunch.cpp
  CudartMemory.cpp
  Driver.cpp
  Errors.cpp
  Graphs.cpp
  Jit.cpp
  Math.cpp
  Memory.cpp
  Module.cpp
  Retarget.cpp
  Threads.cpp)
target_compile_features(cuda-double PRIVATE cxx_std_17)
target_link_libraries(cuda-double PRIVATE gpubounds_llvm gpubounds_cuda_headers)

# Named like the driver, so that dlopen("libcuda.so.1") finds the loaded double.
# Never unloaded, because exit handlers still call it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cuda-double PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(cuda-double PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/double
  CXX_VISIBILITY_PRESET default
  LINK_DEPENDS ${exports})
