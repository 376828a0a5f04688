gpubounds_library(GpuboundsInstrument
  Calls.cpp DevicePass.cpp Dump.cpp OptOuts.cpp RepeatedCalls.cpp Variants.cpp
  Backend/Assembler.cpp Backend/Divisions.cpp Backend/Duplication.cpp Backend/Fallback.cpp Backend/Fusion.cpp
  Backend/MergedExits.cpp Backend/Registers.cpp Backend/Tuning.cpp Backend/Unrolling.cpp
  Checks/BranchlessChecks.cpp Checks/Checks.cpp Checks/Offsets.cpp Checks/Overflows.cpp
  Checks/RecentMaps.cpp Checks/SlowPath.cpp
  Versioning/EntryTests.cpp Versioning/ExactCopy.cpp Versioning/FastPaths.cpp
  Versioning/Liveness.cpp Versioning/LoopVersioning.cpp Versioning/Parting.cpp
  Versioning/RangeArithmetic.cpp Versioning/Ranges.cpp
  Versioning/SpareArrays.cpp
  USES GpuboundsProver)
foreach(source LookUp.cpp Inspect.cpp TensorMaps.cpp)
  gpubounds_embed_bitcode(GpuboundsInstrument ../DeviceLib/${source}
    --target=nvptx64-nvidia-cuda -march=sm_75 -nogpulib)
endforeach()
