gpubounds_library(GpuboundsRuntime
  Driver.cpp Options.cpp Runtime.cpp
  Graph/CapturedOrigins.cpp Graph/Graphs.cpp Graph/Outline.cpp
  Launch/Companions.cpp Launch/Contexts.cpp Launch/Contract.cpp Launch/ExprMemo.cpp
  Launch/Identify.cpp Launch/Judge.cpp
  Launch/LaunchCache.cpp Launch/LaunchRecords.cpp Launch/LaunchStats.cpp Launch/Launcher.cpp
  Launch/LoadedModules.cpp Launch/Modules.cpp Launch/Resolve.cpp Launch/StackLimit.cpp
  Launch/Submit.cpp Launch/VariantLoader.cpp
  Memory/Allocations.cpp Memory/Borders.cpp Memory/Bounds.cpp Memory/HostCalls.cpp
  Memory/LiveMemory.cpp Memory/PointerTables.cpp Memory/Quarantine.cpp Memory/Regions.cpp
  Memory/SpacedRanges.cpp Memory/TableContent.cpp Memory/TensorViews.cpp
  Proofs/Family.cpp Proofs/LaunchProver.cpp Proofs/Proofs.cpp Proofs/Specialiser.cpp
  Report/CallSites.cpp Report/Faults.cpp Report/HostText.cpp Report/Json.cpp Report/KernelText.cpp
  Report/Output.cpp Report/PythonBridge.cpp Report/Report.cpp Report/Reporter.cpp
  Report/Shutdown.cpp Report/Stacks.cpp Report/StatsText.cpp Report/Suppressions.cpp
  Report/Tolerance.cpp
  USES GpuboundsFormat GpuboundsSolver gpubounds_cuda_headers nlohmann_json::nlohmann_json
  Threads::Threads ${CMAKE_DL_LIBS})
