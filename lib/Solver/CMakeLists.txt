gpubounds_library(GpuboundsSolver Channel.cpp Models.cpp Solver.cpp USES GpuboundsContract)

gpubounds_library(GpuboundsSolverWorker Worker.cpp USES GpuboundsSolver ${Z3_LIBRARY} Threads::Threads)
target_include_directories(GpuboundsSolverWorker SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
