gpubounds_library(GpuboundsDevice
  Assembler.cpp Calls.cpp Checks.cpp Deferral.cpp DevicePass.cpp EntryTests.cpp Fallback.cpp FastCopy.cpp
  FastPaths.cpp Fusion.cpp Inspections.cpp Offsets.cpp OptOuts.cpp Overflows.cpp Ranges.cpp Registers.cpp Variants.cpp
  USES GpuboundsNormalize GpuboundsProver)
foreach(source LookUp.cpp Inspect.cpp)
  gpubounds_embed_bitcode(GpuboundsDevice ${source} --target=nvptx64-nvidia-cuda -march=sm_75 -nogpulib)
endforeach()
