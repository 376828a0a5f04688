# gpubounds.so only checks clang's version, so that a wrong one gets a clear message.
add_library(gpubounds MODULE Loader.cpp)
target_link_libraries(gpubounds PRIVATE gpubounds_common gpubounds_llvm_headers ${CMAKE_DL_LIBS})
gpubounds_ship(gpubounds lib gpubounds.so)
# ldconfig looks only at files named lib*, but lists them by their sonames. So with this link, the
# bare name works in /usr/local too.
target_link_options(gpubounds PRIVATE LINKER:-soname,gpubounds.so)
file(CREATE_LINK gpubounds.so ${CMAKE_CURRENT_BINARY_DIR}/libgpubounds-plugin.so SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libgpubounds-plugin.so DESTINATION lib)
# ccache knows a plugin by its time stamp.
set_target_properties(gpubounds PROPERTIES LINK_DEPENDS $<TARGET_FILE:gpubounds-clang>)
add_dependencies(gpubounds gpubounds-clang)

add_library(gpubounds-plugin SHARED
  BuildLog.cpp Options.cpp OwnWarnings.cpp Pass.cpp Plugin.cpp Printers.cpp)
target_link_libraries(gpubounds-plugin PRIVATE
  GpuboundsHost GpuboundsInstrument GpuboundsNvccLinkage ${CMAKE_DL_LIBS})
gpubounds_ship(gpubounds-plugin lib/gpubounds gpubounds-passes.so)
