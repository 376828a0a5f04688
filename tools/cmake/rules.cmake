# Read when CUDA is enabled. It has clang link relocatable device code. An older CMake does that
# itself, in a way that suits neither clang 22 nor CUDA 13.

if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
  return()
endif()

set(CMAKE_CUDA_COMPILER_HAS_DEVICE_LINK_PHASE FALSE)
# Another C++ compiler would leave the device code out.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(CMAKE_CUDA_LINKER_PREFERENCE 35)
endif()

# So would clang, if all of it is in static libraries and no architecture is named.
execute_process(COMMAND "${CMAKE_CUDA_COMPILER_LIBRARY_ROOT}/bin/ptxas" --help
  OUTPUT_VARIABLE _gpubounds_flags ERROR_QUIET)
string(REGEX MATCHALL "sm_[0-9]+[af]?" _gpubounds_flags "${_gpubounds_flags}")
list(REMOVE_DUPLICATES _gpubounds_flags)
list(TRANSFORM _gpubounds_flags PREPEND ",--should-extract=")
string(JOIN "" _gpubounds_flags ${_gpubounds_flags})
string(REPLACE "," "$<COMMA>" _gpubounds_flags "${_gpubounds_flags}")
foreach(flag --offload-link "--cuda-path=${CMAKE_CUDA_COMPILER_LIBRARY_ROOT}" "-Wl${_gpubounds_flags}")
  add_link_options("$<$<OR:$<LINK_LANG_AND_ID:CUDA,Clang>,$<LINK_LANG_AND_ID:CXX,Clang>>:${flag}>")
endforeach()
