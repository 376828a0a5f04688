foreach(folder Contract Solver Normalize Analysis Prover Device Host Plugin Runtime)
  add_subdirectory(${folder})
endforeach()
