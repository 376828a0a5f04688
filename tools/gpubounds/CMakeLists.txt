add_executable(gpubounds-tool Main.cpp Run.cpp)
target_link_libraries(gpubounds-tool PRIVATE GpuboundsVerify)
target_compile_definitions(gpubounds-tool PRIVATE GPUBOUNDS_CLANG="${GPUBOUNDS_CLANG}")
gpubounds_ship(gpubounds-tool bin gpubounds)
