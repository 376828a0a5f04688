// Each fault shows the value that a statement was given.
// RUN: not %gpubounds verify %s | FileCheck %s

#include <cstdint>
struct Particle { float X, Y, Z; };
#define FAULT { y[1000] = 0; }

// CHECK: y has 120 bytes
// gpubounds: y holds n*sizeof(Particle) bytes, n = 10
__global__ void sized(float *y, int n) FAULT
// CHECK: y has 80 bytes
// gpubounds: y holds n * sizeof(unsigned long long), n = 10
__global__ void inBytes(float *y, int n) FAULT
// CHECK: y has 64 bytes
// gpubounds: y holds 64 / sizeof(*y)
__global__ void inElements(float *y) FAULT
// CHECK: y has 10 bytes
// gpubounds: y holds 10 uint8_t
__global__ void narrow(float *y) FAULT
// CHECK: y has 80 bytes
// gpubounds: y holds 10 std::int64_t
__global__ void wide(float *y) FAULT
// CHECK: y has 160 bytes
// gpubounds: y holds 10 float4s
__global__ void vectors(float *y) FAULT
// CHECK: y has 2200 bytes
// gpubounds: n = 257, y holds ceil(n/256)*1000 + ceil((float)n / 256.0f)*100 bytes
__global__ void rounded(float *y, int n) FAULT
// CHECK: y has 221 bytes
// gpubounds: n = 512, y holds ceil(n/256)*100 + ceil_div(n, 511)*10 + floor(n/2.5/200) bytes
__global__ void exact(float *y, int n) FAULT
// CHECK: with n = 7
// gpubounds: y holds n floats, grid is 1, block is 1
// gpubounds: (n == 3 || n == 7) && !(n < 5 or (n + 1) * 2 > 100)
__global__ void grouped(float *y, int n) { y[n] = 0; }
// CHECK: kernel absent({{.*}}): proved
// gpubounds: y == nullptr, grid is 1, block is 1
__global__ void absent(float *y) { if (y) FAULT }
// CHECK: kernel present({{.*}}): proved
// gpubounds: y holds n floats, z != NULL && (z is null || n > 1000), grid is 1, block is 1
__global__ void present(float *y, float *z, int n) FAULT
