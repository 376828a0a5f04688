foreach(folder Support Format Solver Normalize Ptx Analysis Prover Instrument Host Frontend Plugin
    Runtime Intercept Tools/Nvcc Tools/Ptx Tools/Report Tools/Verify)
  add_subdirectory(${folder})
endforeach()
