// Each launch is wrong as it stands, and right with -DRIGHT.
// RUN: %cuda -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %cuda -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %cuda -O2 -c %s -o %t.o -DRIGHT -Werror 2>&1 | count 0

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>

#ifdef RIGHT
#define PICK(Wrong, Right) (Right)
#else
#define PICK(Wrong, Right) (Wrong)
#endif
#define MUST(Call)                                                             \
  if (cudaError_t Status = (Call)) {                                           \
    std::puts(cudaGetErrorString(Status));                                     \
    std::exit(1);                                                              \
  }
#define THREAD int(blockIdx.x * blockDim.x + threadIdx.x)

template <class T> struct Owner {
  explicit Owner(size_t Count) { MUST(cudaMalloc(&Data, Count * sizeof(T))); }
  ~Owner() { cudaFree(Data); }
  T *get() const { return Data; }
  T *Data = nullptr;
};

__global__ void tail(float *y, int n) {
  // CHECK: certain.cu:[[@LINE+3]]:{{.*}} warning: gpubounds: out-of-bounds: write of 4 bytes in kernel tail(float*, int)
  // CHECK: note: thread (232,0,0) of block (3,0,0) writes element 1000 of y, which has 1000 (0 bytes past the end)
  if (PICK(THREAD <= n, THREAD < n))
    y[THREAD] = 1;
}
void constants() {
  float *Y;
  // CHECK: certain.cu:[[@LINE+1]]:{{.*}} note: allocated here: y has 4000 bytes; 4004 would be enough
  MUST(cudaMalloc(&Y, 4000));
  // CHECK: certain.cu:[[@LINE+1]]:{{.*}} note: launched here as <<<4, 256>>> with n = 1000
  tail<<<4, 256>>>(Y, 1000);
}

__global__ void differences(const int *ends, int *out, int n) {
  // CHECK: certain.cu:[[@LINE+2]]:{{.*}} warning: gpubounds: out-of-bounds: read
  if (THREAD < n)
    out[THREAD] = ends[THREAD + 1];
}
void owners(int N) {
  Owner<int> Ends(PICK(N, N + 1)), Out(N);
  // CHECK: note: allocated here: ends has 4 bytes; 8 would be enough
  // CHECK: note: launched here; every launch that reaches the access faults, such as <<<1, 64>>> with n = 1
  differences<<<(N + 63) / 64, 64>>>(Ends.get(), Out.get(), N);
}

__global__ void stride(int *y, size_t n) {
  // CHECK: certain.cu:[[@LINE+2]]:{{.*}} warning: gpubounds: out-of-bounds: write
  for (size_t I = THREAD; I < n; I += gridDim.x * blockDim.x)
    y[I] = 0;
}
void bytesForElements(size_t N) {
  int *Y;
  cudaMallocManaged(&Y, N * sizeof(int));
  stride<<<8, 128>>>(Y, PICK(N * sizeof(int), N));
}

struct View {
  int Rows, Columns;
  float *Data;
};
__global__ void clear(View v) {
  // CHECK: certain.cu:[[@LINE+2]]:{{.*}} warning: gpubounds: out-of-bounds: write
  // CHECK: note: {{.*}} element 128 of v.Data, which has 128
  v.Data[blockIdx.x * v.Columns + threadIdx.x] = 0;
}
static void clearAll(View V, dim3 Grid) { clear<<<Grid, V.Columns>>>(V); }
void throughAStruct() {
  Owner<float> Data(128);
  clearAll({4, 32, Data.get()}, PICK(5, 4));
}

__global__ void before(const float *in, float *out) {
  // CHECK: certain.cu:[[@LINE+2]]:{{.*}} warning: gpubounds: out-of-bounds: read
  // CHECK: note: {{.*}} element -1 of in, {{.*}} (4 bytes before the start)
  out[THREAD] = in[THREAD - 1];
}
void halo() {
  Owner<float> In(33), Out(32);
  before<<<1, 32>>>(In.get() + PICK(0, 1), Out.get());
}

__global__ void staged(float *out) {
  extern __shared__ float tile[];
  // CHECK: certain.cu:[[@LINE+1]]:{{.*}} warning: gpubounds: out-of-bounds: write
  tile[threadIdx.x] = 1;
}
void sharedBytes(int Threads) {
  staged<<<1, Threads, PICK(Threads, Threads * sizeof(float))>>>(nullptr);
}

__global__ void rows(char *image, int pitch) {
  // CHECK: certain.cu:[[@LINE+1]]:{{.*}} warning: gpubounds: index-overflow: write
  image[PICK(THREAD * pitch, size_t(THREAD) * pitch)] = 1;
}
void overflow() {
  Owner<char> Image(size_t(4096) << 20);
  rows<<<32, 128>>>(Image.get(), 1 << 20);
}

struct Free {
  void operator()(void *Pointer) const { cudaFree(Pointer); }
};
template <class T> std::unique_ptr<T, Free> allocate(size_t Bytes) {
  void *Raw;
  if (cudaMalloc(&Raw, Bytes) != cudaSuccess)
    throw std::bad_alloc();
  return std::unique_ptr<T, Free>(static_cast<T *>(Raw));
}
__global__ void ones(double *y, int n) {
  // CHECK: certain.cu:[[@LINE+2]]:{{.*}} warning: gpubounds: out-of-bounds: write
  if (THREAD < n)
    y[THREAD] = 1;
}
void sizeFromInput() {
  int N;
  std::cin >> N;
  auto Y = allocate<double>(N * PICK(sizeof(float), sizeof(double)));
  ones<<<(N + 127) / 128, 128>>>(Y.get(), N);
}
