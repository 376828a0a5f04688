add_subdirectory(gpubounds-solver)
