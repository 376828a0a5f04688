gpubounds_library(GpuboundsRuntime
  Driver.cpp Options.cpp Runtime.cpp
  Graph/Graphs.cpp Graph/Outline.cpp
  Launch/Contexts.cpp Launch/History.cpp Launch/Launcher.cpp Launch/Ledger.cpp
  Launch/LoadedModules.cpp Launch/Modules.cpp Launch/Planner.cpp Launch/Precedent.cpp
  Launch/StackLimit.cpp Launch/VariantLoader.cpp
  Memory/Allocations.cpp Memory/HostCalls.cpp Memory/Pointers.cpp Memory/PointerTables.cpp
  Memory/Quarantine.cpp Memory/Regions.cpp
  Report/CallSites.cpp Report/Faults.cpp Report/HostText.cpp Report/Interpreter.cpp Report/Json.cpp
  Report/KernelText.cpp Report/LedgerText.cpp Report/Output.cpp Report/Report.cpp
  Report/Reporter.cpp Report/Shutdown.cpp Report/Stacks.cpp Report/Suppressions.cpp Report/Tolerance.cpp
  USES GpuboundsJit gpubounds_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(gpubounds-runtime SHARED Entry.cpp ScriptEntry.cpp)
target_link_libraries(gpubounds-runtime PRIVATE GpuboundsRuntime)
target_link_options(gpubounds-runtime PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
gpubounds_ship(gpubounds-runtime lib libgpubounds-runtime.so)
