# Under FetchContent or add_subdirectory. A compiler must exist before CMake tries it, and must
# not get the parent's flags. So gpubounds is built now, apart, and then found as a package.

set(tree "${CMAKE_CURRENT_BINARY_DIR}-tree")
set(settings -DCMAKE_BUILD_TYPE=Release)
foreach(name CUDA_PATH LLVM_DIR)
  if(${name})
    list(APPEND settings "-D${name}=${${name}}")
  endif()
endforeach()
if(CMAKE_GENERATOR MATCHES "Ninja")
  list(APPEND settings -GNinja "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}")
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

message(STATUS "Building gpubounds, which takes minutes the first time")
set(clean ${CMAKE_COMMAND} -E env --unset=CC --unset=CXX --unset=CXXFLAGS --unset=CMAKE_TOOLCHAIN_FILE)
execute_process(COMMAND ${clean} ${CMAKE_COMMAND} -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${tree}"
  ${settings} OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE failed)
if(NOT failed)
  execute_process(COMMAND ${CMAKE_COMMAND} --build "${tree}" --parallel ${cores}
    OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE failed)
endif()
if(failed)
  message(FATAL_ERROR "gpubounds does not build:\n${log}")
endif()

include("${tree}/lib/cmake/gpubounds/gpubounds-config.cmake")
set(gpubounds_DIR "${tree}/lib/cmake/gpubounds" CACHE PATH "The gpubounds package" FORCE)
if(NOT CMAKE_CUDA_COMPILER_LOADED)
  set(CMAKE_CUDA_COMPILER "${CMAKE_CUDA_COMPILER}" CACHE FILEPATH "The CUDA compiler")
  set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "${CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA}" CACHE INTERNAL "")
endif()
