cmake_minimum_required(VERSION 3.22)

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(tools/cmake/Subproject.cmake)
  return()
endif()

# clang 22 is needed anyway, and it compiles LLVM's headers faster than g++.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(GPUBOUNDS_DEFAULT_CXX clang++-22)
  if(GPUBOUNDS_DEFAULT_CXX)
    set(CMAKE_CXX_COMPILER ${GPUBOUNDS_DEFAULT_CXX})
  endif()
endif()

project(gpubounds VERSION 0.1.0 LANGUAGES C CXX)

option(GPUBOUNDS_TESTS "Build the tests" OFF)
option(GPUBOUNDS_ASSERTIONS "Keep assertions, and verify the IR after each rewrite" ${GPUBOUNDS_TESTS})
option(GPUBOUNDS_SELF_CONTAINED "Install what the commands need of LLVM, Z3 and other libraries" OFF)
if(GPUBOUNDS_SELF_CONTAINED AND GPUBOUNDS_TESTS)
  message(FATAL_ERROR "The tests need LLVM's shared library. Build them without GPUBOUNDS_SELF_CONTAINED.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers)
if(GPUBOUNDS_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()

find_program(GPUBOUNDS_CCACHE ccache)
if(GPUBOUNDS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${GPUBOUNDS_CCACHE})
endif()

include(lib/Dependencies.cmake)
include(lib/Targets.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
if(GPUBOUNDS_TESTS)
  add_subdirectory(test)
endif()

gpubounds_ship_files(include/gpubounds
  include/gpubounds/gpubounds.h include/gpubounds/nvcc.h include/gpubounds/nvcc_atomics.h
  include/gpubounds/nvcc_functions.h include/gpubounds/nvcc_ordered.h include/gpubounds/torch.h)
include(tools/cmake/Packages.cmake)
