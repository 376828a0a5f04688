cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(URL)
  include(FetchContent)
  # Built one folder below its sources, as the checkout is, it finds its objects in ccache.
  FetchContent_Declare(gpubounds GIT_REPOSITORY "${URL}" GIT_TAG main
    SOURCE_DIR "${CLONE}" BINARY_DIR "${CLONE}/docs")
  FetchContent_MakeAvailable(gpubounds)
else()
  find_package(gpubounds 0.1 REQUIRED)
endif()
enable_language(CUDA)

add_executable(checked Overrun.cu)
target_link_libraries(checked PRIVATE gpubounds::check)
target_compile_definitions(checked PRIVATE SLACK=0 UNUSED)
add_executable(plain Overrun.cu)
target_compile_definitions(plain PRIVATE SLACK=1 UNUSED)

enable_testing()
gpubounds_add_verify_test(wrong TARGET checked)
gpubounds_add_verify_test(right TARGET plain)
