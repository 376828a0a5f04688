gpubounds_library(GpuboundsHost CallSites.cpp HostModel.cpp HostPass.cpp LaunchChecker.cpp Registration.cpp
  USES GpuboundsNormalize GpuboundsProver)
gpubounds_embed_bitcode(GpuboundsHost Shim.cpp -fPIC)
