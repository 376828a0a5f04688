// RUN: %gpubounds verify %s --kernel matmul --kernel scale --kernel tile | FileCheck %s --check-prefix=PROVED
// RUN: bash -c '%gpubounds verify %s --kernel tail --json %t.json > %t.out; test $? -eq 1'
// RUN: FileCheck %s --check-prefix=VIOLATED < %t.out
// RUN: %python -m json.tool --compact --sort-keys %t.json | FileCheck %s --check-prefix=JSON
// RUN: %gpubounds verify %s --kernel tail --launch 'n % 256 == 0' | FileCheck %s --check-prefix=NARROWED
// RUN: bash -c '%gpubounds verify %s --kernel gather --kernel bare > %t.out; test $? -eq 3'
// RUN: FileCheck %s --check-prefix=UNDECIDED < %t.out
// RUN: %gpubounds verify %s --kernel bare --launch 'y holds 64 floats; grid = 2; block = 32'
// RUN: not %gpubounds verify %s --kernel bare --launch 'y holds 63 floats; grid = 2; block = 32' | FileCheck %s --check-prefix=SHORT

// PROVED: kernel matmul({{.*}}): proved
// PROVED: needs: a holds at least {{.*}} floats
// gpubounds: a holds m*k floats, b holds k*n floats, c holds m*n floats
// gpubounds: 0 < m <= 4096, 0 < n <= 4096, 0 < k <= 4096
// gpubounds: grid is ((n+15)/16, (m+15)/16), block is (16, 16)
__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
  int Row = blockIdx.y * blockDim.y + threadIdx.y;
  int Column = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row >= m || Column >= n)
    return;
  float Total = 0;
  for (int I = 0; I < k; ++I)
    Total += a[Row * k + I] * b[I * n + Column];
  c[Row * n + Column] = Total;
}

// PROVED: kernel tile(int*): proved
// PROVED: needs: dynamic shared memory holds at least 4*blockDim.x bytes
__global__ void tile(int *out) { // gpubounds: out holds 1 int
  // gpubounds: shared is blockDim.x ints
  extern __shared__ int Values[];
  *out = Values[threadIdx.x];
}

// VIOLATED: results.cu:[[@LINE+11]]:{{[0-9]+}}: violated: out-of-bounds write of 4 bytes in y
// VIOLATED-NEXT: thread (1,0,0) of block (0,0,0) writes element 1 of y, which has 1
// VIOLATED-NEXT: launched as <<<1, 256>>> with n = 1
// VIOLATED-NEXT: y has 4 bytes; 8 would be enough
// JSON: "counterexample":{"arguments":{"n":1},"block":[0,0,0],"blockDim":[256,1,1],"bytes":4,"enoughBytes":8,
// JSON-SAME: "result":"violated","version":1}
// NARROWED: kernel tail(float*, int): proved
// gpubounds: `y` holds `n` floats, `n > 0`, grid is `(n+255)/256`, block is 256
__global__ void tail(float *y, int n) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I <= n)
    y[I] = 1;
}

// UNDECIDED: undecided: read of 4 bytes in table: it is checked at run time
// gpubounds: table holds 10 ints, index holds 32 ints, grid is 1, block is 32
__global__ void gather(const int *table, int *index) {
  index[threadIdx.x] = table[index[threadIdx.x]];
}

// UNDECIDED: undecided: write of 4 bytes in y: the description does not say what y holds
// SHORT: thread (31,0,0) of block (1,0,0) writes element 63 of y, which has 63
__global__ void bare(float *y) { y[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

// PROVED: kernel void scale<double>(double*, int): proved
// PROVED: needs: y holds at least n doubles
// gpubounds: y holds n elements, grid is 8, block is 128, n <= 1 << 30
template <class T>
__global__ void scale(T *y, int n) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < n; I += gridDim.x * blockDim.x)
    y[I] *= 2;
}
template __global__ void scale(double *, int);
