add_executable(gpubounds-solver Main.cpp)
target_link_libraries(gpubounds-solver PRIVATE GpuboundsSolverWorker)
gpubounds_ship(gpubounds-solver lib/gpubounds gpubounds-solver)
