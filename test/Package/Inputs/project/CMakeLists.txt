# Written for nvcc, with no word of gpubounds.
cmake_minimum_required(VERSION 3.20)
project(unchanged CXX CUDA)
set(CMAKE_CUDA_FLAGS "--expt-relaxed-constexpr -Xcompiler -Wall")
find_package(CUDAToolkit REQUIRED)

add_library(kernels STATIC Kernels.cu Functions.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(kernels PRIVATE --use_fast_math -lineinfo --extended-lambda)
add_executable(app Main.cpp)
target_link_libraries(app kernels CUDA::cudart_static)
