gpubounds_library(GpuboundsSolver Models.cpp Solver.cpp USES GpuboundsSupport)

gpubounds_library(GpuboundsSolverWorker Worker.cpp USES GpuboundsSolver ${Z3_LIBRARY} Threads::Threads)
target_include_directories(GpuboundsSolverWorker SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
