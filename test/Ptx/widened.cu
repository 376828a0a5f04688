// nvcc widens three loads to a vector of four. Only those that the program made
// count.
// REQUIRES: nvcc
// RUN: %toolkit/bin/nvcc -arch=sm_90 -lineinfo -cubin %s -o %t.cubin
// RUN: grep -ac used_bytes_mask %t.cubin
// DEFINE: %{verify} = %gpubounds verify %t.cubin --parameters x,y --launch 'grid is 1, block is 1, y holds 4 bytes'
// RUN: %{verify} --kernel words --launch 'x holds 12 bytes'
// RUN: not %{verify} --kernel words --launch 'x holds 11 bytes' | grep violated:
// RUN: %{verify} --kernel bytes --launch 'x holds 3 bytes'
// RUN: not %{verify} --kernel bytes --launch 'x holds 2 bytes' | grep violated:

// A mask may end inside an element.
// RUN: %toolkit/bin/nvcc -arch=sm_90 -ptx %s -o - | sed 's/mask 4095/mask 0x3ff/' \
// RUN:   | %lift - words | FileCheck %s --implicit-check-not=' load '
// CHECK-COUNT-2: load i32
// CHECK-COUNT-2: load i8

template <class T> __device__ void addThree(const T *X, int *Y) {
  const T *Aligned = static_cast<const T *>(__builtin_assume_aligned(X, 16));
  *Y = Aligned[0] + Aligned[1] + Aligned[2];
}

extern "C" __global__ void words(const int *X, int *Y) { addThree(X, Y); }
extern "C" __global__ void bytes(const char *X, int *Y) { addThree(X, Y); }
