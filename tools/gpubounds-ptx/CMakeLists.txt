add_executable(gpubounds-ptx Main.cpp)
target_link_libraries(gpubounds-ptx PRIVATE GpuboundsCompanion)
gpubounds_ship(gpubounds-ptx lib/gpubounds gpubounds-ptx)
set_target_properties(gpubounds-ptx PROPERTIES INSTALL_RPATH $ORIGIN)
