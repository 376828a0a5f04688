#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAStream.h>

// With a Slack of 1 it writes one element too many.
__global__ void leaky(const float *X, const float *Sign, float *Y, int N,
                      int Slack) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N + Slack)
    Y[I] = I < N ? X[I] * (Sign[I] > 0 ? 1.0f : 0.1f) : 0; // FAULT
}

__global__ void pick(const float *Table, const int64_t *Rows, float *Y,
                     int Width) {
  for (int I = threadIdx.x; I < Width; I += blockDim.x)
    Y[blockIdx.x * Width + I] = Table[Rows[blockIdx.x] * Width + I];
}

void leakyInto(const at::Tensor &X, const at::Tensor &Sign, const at::Tensor &Y,
               int64_t Slack) {
  int N = X.numel();
  leaky<<<N / 256 + 1, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      X.data_ptr<float>(), Sign.data_ptr<float>(), Y.data_ptr<float>(), N,
      Slack);
}

at::Tensor pickRows(const at::Tensor &Table, const at::Tensor &Rows) {
  at::Tensor Y = at::empty({Rows.size(0), Table.size(1)}, Table.options());
  pick<<<Rows.size(0), 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      Table.data_ptr<float>(), Rows.data_ptr<int64_t>(), Y.data_ptr<float>(),
      Table.size(1));
  return Y;
}
