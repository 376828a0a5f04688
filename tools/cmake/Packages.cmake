# cpack makes a .deb and a tarball.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Finds illegal memory accesses in CUDA kernels")
set(CPACK_PACKAGE_DESCRIPTION "A clang plugin that proves most accesses safe, and checks the rest.")
set(CPACK_PACKAGE_CONTACT "The gpubounds project")
set(CPACK_PACKAGE_FILE_NAME gpubounds-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, clang-tools-22, libllvm22, liblz4-1, libz3-4")
include(CPack)
