# gpubounds.so only checks clang's version, so that a wrong one gets a clear message.
add_library(gpubounds MODULE Loader.cpp)
target_link_libraries(gpubounds PRIVATE gpubounds_common gpubounds_llvm_headers ${CMAKE_DL_LIBS})
gpubounds_ship(gpubounds lib gpubounds.so)

add_library(gpubounds-plugin MODULE Frontend.cpp NameAnnotator.cpp Options.cpp Pass.cpp Plugin.cpp)
target_link_libraries(gpubounds-plugin PRIVATE GpuboundsDevice GpuboundsHost ${CMAKE_DL_LIBS})
gpubounds_ship(gpubounds-plugin lib/gpubounds plugin.so)
