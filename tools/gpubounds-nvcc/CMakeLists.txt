# Under a name with "clang" in it, the same program is CMake's CUDA compiler.
foreach(name gpubounds-nvcc gpubounds-clang++)
  add_executable(${name} Main.cpp)
  target_link_libraries(${name} PRIVATE GpuboundsNvcc)
  # ccache knows a compiler by its time stamp, so that must change with the plugin's.
  set_target_properties(${name} PROPERTIES LINK_DEPENDS
    "$<TARGET_FILE:gpubounds-clang>;$<TARGET_FILE:gpubounds-ptx>")
  add_dependencies(${name} gpubounds-clang gpubounds-ptx)
  gpubounds_ship(${name} bin ${name})
endforeach()
