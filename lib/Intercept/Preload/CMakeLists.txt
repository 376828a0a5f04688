add_library(gpubounds-preload SHARED Compilers.cpp Exports.cpp Loader.cpp Pools.cpp)
target_link_libraries(gpubounds-preload PRIVATE GpuboundsFormat gpubounds_cuda_headers ${CMAKE_DL_LIBS})
# Every program under gpubounds run loads it, so it must not choose their libstdc++, nor lend them
# its instances of templates.
target_link_options(gpubounds-preload PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,nodelete)
gpubounds_ship(gpubounds-preload lib/gpubounds preload.so)
