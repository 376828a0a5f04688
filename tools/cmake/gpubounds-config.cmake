# Gives the target gpubounds::check, and the function gpubounds_add_verify_test.

include("${CMAKE_CURRENT_LIST_DIR}/flags.cmake")

if(GPUBOUNDS AND CMAKE_CUDA_COMPILER_ID AND NOT CMAKE_CUDA_COMPILER_ID STREQUAL "Clang"
    AND NOT CMAKE_CUDA_COMPILER MATCHES "gpubounds-nvcc$")
  message(FATAL_ERROR
    "gpubounds needs clang or its own wrapper, but the CUDA compiler is ${CMAKE_CUDA_COMPILER}. In a new build "
    "folder, pass -DCMAKE_CUDA_COMPILER=${GPUBOUNDS_PREFIX}/bin/gpubounds-clang++, or find "
    "gpubounds before CUDA is enabled. -DGPUBOUNDS=OFF builds without checks.")
endif()

if(NOT TARGET gpubounds::check)
  add_library(gpubounds::check INTERFACE IMPORTED GLOBAL)
  set_target_properties(gpubounds::check PROPERTIES
    INTERFACE_COMPILE_OPTIONS "${GPUBOUNDS_COMPILE_OPTIONS}"
    INTERFACE_INCLUDE_DIRECTORIES "${GPUBOUNDS_PREFIX}/include")
  add_executable(gpubounds::gpubounds IMPORTED GLOBAL)
  set_target_properties(gpubounds::gpubounds PROPERTIES
    IMPORTED_LOCATION "${GPUBOUNDS_PREFIX}/bin/gpubounds")
endif()

# gpubounds_add_verify_test(NAME [TARGET target] [SOURCES file...] [OPTIONS word...])
function(gpubounds_add_verify_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" TARGET "SOURCES;OPTIONS")
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  set(flags)
  if(ARG_TARGET)
    if(NOT ARG_SOURCES)
      get_target_property(folder ${ARG_TARGET} SOURCE_DIR)
      get_target_property(ARG_SOURCES ${ARG_TARGET} SOURCES)
      list(FILTER ARG_SOURCES INCLUDE REGEX "[.]cu$")
    endif()
    set(includes "$<TARGET_PROPERTY:${ARG_TARGET},INCLUDE_DIRECTORIES>")
    set(macros "$<TARGET_PROPERTY:${ARG_TARGET},COMPILE_DEFINITIONS>")
    set(standard "$<TARGET_PROPERTY:${ARG_TARGET},CUDA_STANDARD>")
    set(flags "$<$<BOOL:${includes}>:-I$<JOIN:${includes},$<SEMICOLON>-I>>"
      "$<$<BOOL:${macros}>:-D$<JOIN:${macros},$<SEMICOLON>-D>>"
      "-std=c++$<IF:$<BOOL:${standard}>,${standard},17>")
  endif()
  if(NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpubounds_add_verify_test(${name}) takes a TARGET with .cu files, "
      "or SOURCES, and optionally OPTIONS")
  endif()
  add_test(NAME ${name} WORKING_DIRECTORY "${folder}" COMMAND_EXPAND_LISTS
    COMMAND gpubounds::gpubounds verify ${ARG_OPTIONS} ${ARG_SOURCES} -- "${flags}")
endfunction()
