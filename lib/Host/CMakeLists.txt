gpubounds_library(GpuboundsHost
  CallSites.cpp HostModel.cpp HostPass.cpp LaunchChecker.cpp Origins.cpp Pools.cpp
  Registration.cpp Shim.cpp
  USES GpuboundsFatBinary GpuboundsProver)
gpubounds_embed_bitcode(GpuboundsHost ../Intercept/Shim.cpp -fPIC -isystem${CUDA_PATH}/include)
