find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(GPUBOUNDS_LIT NAMES lit lit.py NAMES_PER_DIR
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/build/utils/lit)
if(NOT GPUBOUNDS_LIT)
  message(FATAL_ERROR "lit was not found. Run tools/check, or install llvm-22-tools.")
endif()

add_subdirectory(Support)
add_subdirectory(Unit)

add_custom_target(check
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/Support/run_all.py
    --build ${PROJECT_BINARY_DIR} --unit $<TARGET_FILE:gpubounds-unit> --lit ${GPUBOUNDS_LIT}
    --cmake ${CMAKE_COMMAND} --clang ${GPUBOUNDS_CLANG} --cuda ${CUDA_PATH}
  USES_TERMINAL VERBATIM)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(Sanitized)
  add_dependencies(check gpubounds-runtime-address gpubounds-runtime-thread gpubounds-fuzz)
endif()
add_dependencies(check gpubounds-unit cuda-double gpubounds gpubounds-plugin gpubounds-runtime
  gpubounds-preload)
get_property(folders DIRECTORY ${PROJECT_SOURCE_DIR}/tools PROPERTY SUBDIRECTORIES)
foreach(folder ${folders})
  get_property(tools DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  add_dependencies(check ${tools})
endforeach()
