gpubounds_library(GpuboundsHost CallSites.cpp HostPass.cpp Registration.cpp
  USES GpuboundsNormalize GpuboundsProver)
gpubounds_embed_bitcode(GpuboundsHost Shim.cpp -fPIC)
