gpubounds_library(GpuboundsRuntime
  Driver.cpp Libraries.cpp Options.cpp Runtime.cpp
  Graph/Captures.cpp Graph/Graphs.cpp Graph/Nodes.cpp Graph/Outline.cpp
  Launch/CompanionStore.cpp Launch/Companions.cpp Launch/Contexts.cpp Launch/Contract.cpp Launch/ExprMemo.cpp
  Launch/Identify.cpp Launch/Journal.cpp Launch/Judge.cpp
  Launch/LaunchCache.cpp Launch/LaunchRecords.cpp Launch/LaunchStats.cpp Launch/Launcher.cpp
  Launch/LoadedModules.cpp Launch/Modules.cpp Launch/Resolve.cpp Launch/StackLimit.cpp
  Launch/Submit.cpp Launch/VariantLoader.cpp
  Memory/Allocations.cpp Memory/Borders.cpp Memory/Bounds.cpp Memory/HostCalls.cpp
  Memory/LiveMemory.cpp Memory/Mappings.cpp Memory/PointerTables.cpp Memory/Quarantine.cpp
  Memory/Regions.cpp Memory/SpacedRanges.cpp Memory/Spans.cpp Memory/TableContent.cpp Memory/TensorViews.cpp
  Memory/TorchPool.cpp
  Proofs/Family.cpp Proofs/LaunchProver.cpp Proofs/Proofs.cpp Proofs/Specialiser.cpp
  Report/CallSites.cpp Report/CoreDump.cpp Report/CoreDumps.cpp Report/Culprits.cpp
  Report/Faults.cpp Report/HostText.cpp Report/Json.cpp Report/KernelText.cpp
  Report/Output.cpp Report/PythonBridge.cpp Report/PythonFrames.cpp
  Report/ScriptTensors.cpp
  Report/Report.cpp Report/Reporter.cpp
  Report/Shutdown.cpp Report/Stacks.cpp Report/StallProbe.cpp Report/StatsText.cpp Report/Suppressions.cpp
  Report/Tolerance.cpp
  USES GpuboundsFormat GpuboundsSolver gpubounds_cuda_headers nlohmann_json::nlohmann_json
  Threads::Threads ${CMAKE_DL_LIBS})
