foreach(folder Contract Solver Normalize Analysis Prover Device Host Plugin Jit Runtime Preload
    Nvrtc Verify Toolchain Digest)
  add_subdirectory(${folder})
endforeach()
