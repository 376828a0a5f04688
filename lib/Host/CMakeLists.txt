gpubounds_library(GpuboundsHost
  CallSites.cpp Calls.cpp HostModel.cpp HostPass.cpp LaunchChecker.cpp ModuleRecord.cpp Pools.cpp
  Registration.cpp Shim.cpp StandIns.cpp
  Origins/Holders.cpp Origins/Origins.cpp Origins/Pointers.cpp Origins/Tables.cpp
  USES GpuboundsFatBinary GpuboundsProver)
gpubounds_embed_bitcode(GpuboundsHost ../Intercept/Shim.cpp -fPIC -isystem${CUDA_PATH}/include)
