# cmake --toolchain THIS-FILE checks an unchanged CUDA project. -DGPUBOUNDS=OFF turns it off.

# A project's presets or its environment may name nvcc itself.
if(CMAKE_CUDA_COMPILER MATCHES "(^|/)nvcc$")
  unset(CMAKE_CUDA_COMPILER CACHE)
  unset(CMAKE_CUDA_COMPILER)
endif()
set(_gpubounds_named "${CMAKE_CUDA_COMPILER}")
include("${CMAKE_CURRENT_LIST_DIR}/flags.cmake")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GPUBOUNDS GPUBOUNDS_USE_CLANG)
list(APPEND CMAKE_PREFIX_PATH "${GPUBOUNDS_PREFIX}")
include_directories(SYSTEM "${GPUBOUNDS_PREFIX}/include")

# The wrapper answers as nvcc if the toolkit has one.
execute_process(COMMAND "${GPUBOUNDS_PREFIX}/bin/gpubounds-nvcc" --version
  OUTPUT_VARIABLE _gpubounds_version ERROR_QUIET)
if(NOT _gpubounds_named AND NOT GPUBOUNDS_USE_CLANG AND _gpubounds_version MATCHES "^nvcc")
  set(CMAKE_CUDA_COMPILER "${GPUBOUNDS_PREFIX}/bin/gpubounds-nvcc")
  if(NOT GPUBOUNDS)
    unset(CMAKE_CUDA_COMPILER)
  endif()
endif()

# C++ files allocate and free too.
if(CMAKE_CUDA_COMPILER MATCHES "clang[^/]*$" AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(GPUBOUNDS_CLANG NAMES "$ENV{GPUBOUNDS_CLANG}" clang++-22)
  if(GPUBOUNDS_CLANG)
    set(CMAKE_CXX_COMPILER "${GPUBOUNDS_CLANG}")
  endif()
endif()

# Not CMAKE_CUDA_FLAGS, which projects overwrite.
add_compile_options(${GPUBOUNDS_COMPILE_OPTIONS})
