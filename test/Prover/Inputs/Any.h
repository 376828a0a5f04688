#pragma once

#define KERNEL __global__ void

__device__ long Unknown;

/// A value that, unlike an argument, no contract can say anything about.
template <class T> __device__ T any() {
  return *reinterpret_cast<volatile T *>(&Unknown);
}
