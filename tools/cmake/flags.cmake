# What the toolchain file and the package share.

get_filename_component(GPUBOUNDS_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT DEFINED GPUBOUNDS)
  set(GPUBOUNDS ON CACHE BOOL "Check CUDA kernels with gpubounds")
endif()

# With the first flag, ccache sees that the plugin has changed.
set(GPUBOUNDS_COMPILE_OPTIONS)
if(GPUBOUNDS)
  foreach(language CUDA CXX)
    set(_gpubounds_suits "$<COMPILE_LANG_AND_ID:${language},Clang>")
    if(language STREQUAL "CXX")
      set(_gpubounds_suits "$<AND:${_gpubounds_suits},\
$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,22>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,23>>")
    endif()
    list(APPEND GPUBOUNDS_COMPILE_OPTIONS
      "$<${_gpubounds_suits}:-fplugin=${GPUBOUNDS_PREFIX}/lib/gpubounds.so>"
      "$<${_gpubounds_suits}:-fpass-plugin=${GPUBOUNDS_PREFIX}/lib/gpubounds.so>")
  endforeach()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER "${GPUBOUNDS_PREFIX}/bin/gpubounds-clang++")
endif()
if(NOT CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA)
  set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "${CMAKE_CURRENT_LIST_DIR}/rules.cmake")
endif()
