// A 5-D permute with a run-time rank and strides, which only the solver can
// prove.

#include "../Harness.h"

using namespace bench;

struct Layout {
  int Rank, Sizes[8], Strides[8];
};

__global__ void permute(int N, Layout L, const float *In, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= N)
    return;
  int Rest = I, From = 0;
  for (int D = L.Rank - 1; D >= 0; --D) {
    From += Rest % L.Sizes[D] * L.Strides[D];
    Rest /= L.Sizes[D];
  }
  Out[I] = In[From];
}

static void run(const Run &Bench) {
  // From batch, token, part, head, feature to part, batch, head, token,
  // feature.
  const int Batch = Bench.size(12, 2), Tokens = Bench.size(1000, 3);
  const int Parts = 3, Heads = 12, Features = 64;
  const int Row = Parts * Heads * Features, N = Batch * Tokens * Row;
  const Layout L{5,
                 {Parts, Batch, Heads, Tokens, Features},
                 {Heads * Features, Tokens * Row, Features, Row, 1}};
  Buffer<float> In(N, randomValues(1));
  Buffer<float> Out(N);
  Bench.timeKernel(Out, [&] {
    permute<<<blocksFor(N, 256), 256>>>(N, L, In.data(), Out.data());
  });
}

static const Registration Registered("permute", run);
