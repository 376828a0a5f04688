add_executable(gpubounds-nvrtc Main.cpp)
target_link_libraries(gpubounds-nvrtc PRIVATE GpuboundsNvrtc GpuboundsRuntime)
target_compile_definitions(gpubounds-nvrtc PRIVATE
  GPUBOUNDS_CLANG="${GPUBOUNDS_CLANG}" GPUBOUNDS_CUDA="${CUDA_PATH}")
gpubounds_ship(gpubounds-nvrtc lib/gpubounds gpubounds-nvrtc)
