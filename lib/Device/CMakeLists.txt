gpubounds_library(GpuboundsDevice
  Calls.cpp Checks.cpp DevicePass.cpp Offsets.cpp Overflows.cpp Variants.cpp
  USES GpuboundsNormalize GpuboundsProver)
foreach(source LookUp.cpp RecordFault.cpp)
  gpubounds_embed_bitcode(GpuboundsDevice ${source} --target=nvptx64-nvidia-cuda -march=sm_75 -nogpulib)
endforeach()
