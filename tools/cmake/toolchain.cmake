# cmake --toolchain THIS-FILE checks an unchanged CUDA project. -DGPUBOUNDS=OFF turns it off.

# A project's presets or its environment may name nvcc, which cannot load the plugin.
if(CMAKE_CUDA_COMPILER MATCHES "nvcc$")
  unset(CMAKE_CUDA_COMPILER CACHE)
  unset(CMAKE_CUDA_COMPILER)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/flags.cmake")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GPUBOUNDS)
list(APPEND CMAKE_PREFIX_PATH "${GPUBOUNDS_PREFIX}")

# C++ files allocate and free too.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(GPUBOUNDS_CLANG NAMES "$ENV{GPUBOUNDS_CLANG}" clang++-22)
  if(GPUBOUNDS_CLANG)
    set(CMAKE_CXX_COMPILER "${GPUBOUNDS_CLANG}")
  endif()
endif()

# Not CMAKE_CUDA_FLAGS, which projects overwrite.
add_compile_options(${GPUBOUNDS_COMPILE_OPTIONS})
include_directories(SYSTEM "${GPUBOUNDS_PREFIX}/include")
