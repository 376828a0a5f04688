gpubounds_library(GpuboundsJit Compilation.cpp DiskCache.cpp Family.cpp LaunchProver.cpp Proofs.cpp Specialiser.cpp
  USES GpuboundsSolver Threads::Threads)
