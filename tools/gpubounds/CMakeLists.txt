add_executable(gpubounds-tool Main.cpp Report.cpp Run.cpp Verify.cpp)
target_link_libraries(gpubounds-tool PRIVATE GpuboundsNvcc GpuboundsReport GpuboundsRuntime GpuboundsVerify)
gpubounds_ship(gpubounds-tool bin gpubounds)
