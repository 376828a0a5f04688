// A variant exists only where it differs from the cheaper ones.
// RUN: %cuda -O2 --cuda-device-only -S %s -o %t.ptx
// RUN: grep -o '\.entry.*(' %t.ptx | FileCheck %s --implicit-check-not=.entry

// Line numbers for reports do not bring debug information with them.
// RUN: not grep -E '^\s*\.(loc|file)\s' %t.ptx

__device__ int A[1024];

extern "C" {
__global__ void proved() { A[threadIdx.x] = 1; }
__global__ void atLaunch(int *Y) { Y[threadIdx.x] = 1; }
__global__ void onData() { A[A[0]] = 1; }
__global__ void both(int *Y) { A[Y[threadIdx.x]] = 1; }
}

// CHECK: .entry proved(
// CHECK: .entry atLaunch(
// CHECK: .entry onData(
// CHECK: .entry both(
// CHECK: .entry __gpubounds_full_{{[0-9]+}}_atLaunch(
// CHECK: .entry __gpubounds_residual_{{[0-9]+}}_onData(
// CHECK: .entry __gpubounds_residual_{{[0-9]+}}_both(
// CHECK: .entry __gpubounds_full_{{[0-9]+}}_both(
// CHECK: .entry __gpubounds_anchor(
