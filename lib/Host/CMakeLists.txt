gpubounds_library(GpuboundsHost
  CallSites.cpp HostModel.cpp HostPass.cpp LaunchChecker.cpp Pools.cpp Registration.cpp Shim.cpp
  USES GpuboundsFatBinary GpuboundsProver)
foreach(part Kernels Launches Memory Module Transfers)
  gpubounds_embed_bitcode(GpuboundsHost ../Intercept/Shim/${part}.cpp -fPIC)
endforeach()
