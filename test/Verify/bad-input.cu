// Each is bad usage, with status 2, and never a proof.
// RUN: bash -c 'bad() { %gpubounds verify "$@" 2>&1; test $? -eq 2 || echo WRONG STATUS; }; \
// RUN:   bad %s --launch "y holds m floats"; \
// RUN:   bad %s --launch "n > 0, n < 0, grid is 1"; \
// RUN:   bad %s --launch "block is 2048"; \
// RUN:   bad %s --launch "n = 3000000000"; \
// RUN:   bad %s --launch "n holds 4 floats"; \
// RUN:   bad %s --launch "y holds 4 bananas"; \
// RUN:   bad %s --launch "grid is (n + 1"; \
// RUN:   bad %s --launch "y holds 8 / n floats"; \
// RUN:   bad %s -- -DCOMMENTED; \
// RUN:   bad %s --kernel nope; bad missing.cu; bad --nope; bad' \
// RUN:   | FileCheck %s --implicit-check-not='WRONG STATUS' --implicit-check-not=proved

// CHECK: error: --launch:1:9: 'm' is not an integer parameter of the kernel
// CHECK-NEXT: y holds m floats
// CHECK-NEXT: ^
// CHECK: error: --launch:1:8: no launch meets this
// CHECK: error: --launch:1:1: no launch meets this
// CHECK: error: --launch:1:1: no launch meets this
// CHECK: 'n' is not a pointer parameter
// CHECK: error: --launch:1:11: expected a unit
// CHECK: error: --launch:1:15: expected ')'
// CHECK: error: --launch:1:13: this divisor must be positive

__global__ void fill(float *y, int n) { y[threadIdx.x] = n; }

#ifdef COMMENTED
// CHECK: bad-input.cu:[[@LINE+1]]:33: no launch meets this
// gpubounds: y holds n floats, n < 0
__global__ void contradictory(float *y, int n) { y[n] = 0; }
#endif

// CHECK: error: there is no kernel named nope
// CHECK: error: 'missing.cu': No such file
// CHECK: Unknown command line argument '--nope'
// CHECK: error: no CUDA file was given
