# The runtime and the parsers, built again with clang's sanitizers.

# sanitized_library(NAME KIND FLAGS LIBRARY...): the sources of the libraries, under -fsanitize=FLAGS.
function(sanitized_library name kind flags)
  add_library(${name} ${kind})
  foreach(library ${ARGN})
    get_target_property(folder ${library} SOURCE_DIR)
    get_target_property(sources ${library} SOURCES)
    list(TRANSFORM sources PREPEND ${folder}/)
    target_sources(${name} PRIVATE ${sources})
  endforeach()
  target_compile_options(${name} PRIVATE
    -fsanitize=${flags} -fno-sanitize=vptr -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_libraries(${name} PUBLIC gpubounds_common gpubounds_cuda_headers
    nlohmann_json::nlohmann_json Threads::Threads)
  # clang-tidy has seen these files.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(runtime gpubounds-runtime GpuboundsRuntime GpuboundsSolver GpuboundsFormat GpuboundsSupport)
sanitized_library(gpubounds-runtime-address SHARED address,undefined ${runtime})
sanitized_library(gpubounds-runtime-thread SHARED thread ${runtime})
# The runtime looks for the solver beside itself.
set_target_properties(gpubounds-runtime-address gpubounds-runtime-thread PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

sanitized_library(FuzzedParsers STATIC fuzzer-no-link,address,undefined
  GpuboundsSupport GpuboundsFormat GpuboundsFatBinary GpuboundsPtx GpuboundsPtxSyntax
  GpuboundsReport)
set(parsers
  Analysis/InlinePtx.cpp Analysis/PtxExtents.cpp
  Runtime/Options.cpp Runtime/Proofs/Family.cpp Runtime/Report/CoreDump.cpp
  Runtime/Report/Suppressions.cpp
  Tools/Nvcc/NvccFlags.cpp Tools/Verify/Comments.cpp Tools/Verify/Description.cpp
  Tools/Verify/Expressions.cpp Tools/Verify/Names.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/lib/)
target_sources(FuzzedParsers PRIVATE ${parsers})
target_link_libraries(FuzzedParsers PUBLIC gpubounds_llvm gpubounds_lz4)

add_executable(gpubounds-fuzz Fuzzer.cpp)
target_link_libraries(gpubounds-fuzz PRIVATE FuzzedParsers GpuboundsProver GpuboundsRuntime)
target_compile_options(gpubounds-fuzz PRIVATE -fsanitize=address)
target_link_options(gpubounds-fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
set_target_properties(gpubounds-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
