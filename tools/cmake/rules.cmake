# Read when CUDA is enabled. An older CMake links relocatable device code in a way that suits
# neither clang 22 nor CUDA 13, so this leaves that to clang, as newer ones do.

if(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang" AND CMAKE_CUDA_COMPILER_HAS_DEVICE_LINK_PHASE)
  set(CMAKE_CUDA_COMPILER_HAS_DEVICE_LINK_PHASE FALSE)
  foreach(language CUDA CXX)
    add_link_options("$<$<LINK_LANG_AND_ID:${language},Clang>:--offload-link>"
      "$<$<LINK_LANG_AND_ID:${language},Clang>:--cuda-path=${CMAKE_CUDA_COMPILER_LIBRARY_ROOT}>")
  endforeach()
endif()
