// Members, rows and declared parts are judged as buffers are.
// DEFINE: %{verify} = %gpubounds verify %s
// RUN: %{verify} --launch 'block is 4' -- -I%prefix/include | FileCheck %s --check-prefix=FITS
// RUN: not %{verify} --launch 'block is 5' -- -I%prefix/include | FileCheck %s

#include <gpubounds/gpubounds.h>

struct Bucket { int Keys[4], Values[4]; };

// FITS: 3 kernels: 4 accesses proved, 0 violated, 0 undecided

// CHECK: writes element 4 of Bucket::Keys, which has 4
// gpubounds: buckets holds 1000 bytes, grid is 1
__global__ void member(Bucket *buckets) { buckets->Keys[threadIdx.x] = 1; }

// CHECK-NOT: needs: table has at least -1
// CHECK: writes element 4 of its row, which has 4
// gpubounds: table holds 1000 bytes, grid is 1
__global__ void row(int (*table)[4]) { table[blockIdx.x + 1][threadIdx.x] = 1; }

// CHECK: writes element 4 of its part, which has 4
// CHECK-NEXT: with n = 4
// gpubounds: y holds 1000 ints, grid is 1, 4 <= n <= 100
__global__ void declared(int *y, int n) { GPUBOUNDS_PART(y + n, n)[threadIdx.x] = 1; }
