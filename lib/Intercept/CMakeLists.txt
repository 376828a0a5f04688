add_library(gpubounds-runtime SHARED Entry.cpp Hooks.cpp LibraryOperands.cpp ScriptEntry.cpp Version1.cpp)
target_link_libraries(gpubounds-runtime PRIVATE GpuboundsRuntime)
target_link_options(gpubounds-runtime PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
gpubounds_ship(gpubounds-runtime lib libgpubounds-runtime.so)

add_subdirectory(Preload)
