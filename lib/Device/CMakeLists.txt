gpubounds_library(GpuboundsDevice Checks.cpp DevicePass.cpp Offsets.cpp Overflows.cpp Variants.cpp
  USES GpuboundsNormalize GpuboundsProver)
gpubounds_embed_bitcode(GpuboundsDevice RecordFault.cpp --target=nvptx64-nvidia-cuda -march=sm_75 -nogpulib)
