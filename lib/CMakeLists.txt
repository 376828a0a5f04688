foreach(folder Contract Solver Normalize Analysis Prover Device Host Plugin Runtime Verify)
  add_subdirectory(${folder})
endforeach()
