foreach(folder gpubounds gpubounds-nvcc gpubounds-ptx gpubounds-solver)
  add_subdirectory(${folder})
endforeach()

gpubounds_ship_files(share/gpubounds lit/lit.cfg.py)
file(GLOB python CONFIGURE_DEPENDS python/gpubounds/*.py python/gpubounds/*.cpp)
gpubounds_ship_files(share/gpubounds/python/gpubounds ${python})
gpubounds_ship_files(share/gpubounds/python/startup python/startup/sitecustomize.py)

include(CMakePackageConfigHelpers)
set(version ${CMAKE_CURRENT_BINARY_DIR}/gpubounds-config-version.cmake)
write_basic_package_version_file(${version} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
gpubounds_ship_files(lib/cmake/gpubounds
  cmake/flags.cmake cmake/gpubounds-config.cmake cmake/rules.cmake cmake/toolchain.cmake ${version})
