// A batch of small GEMMs whose matrices come from tables of pointers, as in
// cublasSgemmBatched.

#include "../Harness.h"

#include <deque>

using namespace bench;

__global__ void gemmBatched(int N, const float *const *As,
                            const float *const *Bs, float *const *Cs) {
  const float *A = As[blockIdx.z], *B = Bs[blockIdx.z];
  float *C = Cs[blockIdx.z];
  int Row = blockIdx.y * blockDim.y + threadIdx.y;
  int Col = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row < N && Col < N) {
    float Sum = 0;
    for (int I = 0; I < N; ++I)
      Sum += A[Row * N + I] * B[I * N + Col];
    C[Row * N + Col] = Sum;
  }
}

static void run(const Run &Bench) {
  const int Batch = Bench.size(256, 3), N = Bench.size(128, 20);
  // Each input is an allocation. The outputs are slices of one.
  std::deque<Buffer<float>> Inputs;
  for (int I = 0; I < 2 * Batch; ++I)
    Inputs.emplace_back(N * N, randomValues(I + 1));
  Buffer<float> Out(Batch * N * N);
  Buffer<float *> As(Batch, [&](int I) { return Inputs[2 * I].data(); });
  Buffer<float *> Bs(Batch, [&](int I) { return Inputs[2 * I + 1].data(); });
  Buffer<float *> Cs(Batch, [&](int I) { return Out.data() + I * N * N; });
  dim3 Block(16, 16);
  dim3 Grid(blocksFor(N, 16), blocksFor(N, 16), Batch);
  Bench.timeKernel(Out, [&] {
    gemmBatched<<<Grid, Block>>>(N, As.data(), Bs.data(), Cs.data());
  });
}

static const Registration Registered("pointer-batch", run);
