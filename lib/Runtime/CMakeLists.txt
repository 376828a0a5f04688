gpubounds_library(GpuboundsRuntime
  Driver.cpp Options.cpp Runtime.cpp
  Launch/Contexts.cpp Launch/History.cpp Launch/Launcher.cpp Launch/Modules.cpp
  Memory/Allocations.cpp
  Report/CallSites.cpp Report/Faults.cpp Report/Output.cpp Report/Text.cpp
  USES GpuboundsContract gpubounds_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(gpubounds-runtime SHARED Entry.cpp)
target_link_libraries(gpubounds-runtime PRIVATE GpuboundsRuntime)
target_link_options(gpubounds-runtime PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
gpubounds_ship(gpubounds-runtime lib libgpubounds-runtime.so)
