gpubounds_library(GpuboundsNvccLinkage Nvcc/Linkage.cpp USES GpuboundsAnalysis)

gpubounds_library(GpuboundsPtx
  Ptx/ControlFlow.cpp Ptx/Cubin.cpp Ptx/Frame.cpp Ptx/Integers.cpp Ptx/ModuleLifter.cpp
  Ptx/PassThrough.cpp Ptx/PlainAccesses.cpp Ptx/PointerRegisters.cpp Ptx/Shuffles.cpp Ptx/Source.cpp
  Ptx/Recovery/Divisions.cpp Ptx/Recovery/Pointers.cpp Ptx/Recovery/Sums.cpp Ptx/Recovery/TopHalves.cpp
  USES GpuboundsFatBinary GpuboundsNormalize GpuboundsPtxSyntax)

# All that needs clang's symbols. Without it, the passes load into opt too.
add_library(gpubounds-clang MODULE
  Clang/CommentFinder.cpp Clang/Frontend.cpp Clang/NameAnnotator.cpp
  Clang/PartAnnotator.cpp)
target_link_libraries(gpubounds-clang PRIVATE gpubounds-plugin GpuboundsFormat gpubounds_llvm_headers)
# The loader has loaded the passes by then, so they need no search path.
set_target_properties(gpubounds-clang PROPERTIES SKIP_BUILD_RPATH ON)
gpubounds_ship(gpubounds-clang lib/gpubounds clang.so)
