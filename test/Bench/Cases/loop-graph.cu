// Replays a captured graph of 32 short kernels, of which half keep a check.

#include "../Harness.h"

using namespace bench;

__global__ void shuffleStep(int N, const int *Index, const float *In,
                            float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = In[Index[I]];
}

__global__ void biasStep(int N, const float *Bias, const float *In,
                         float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = In[I] + Bias[I];
}

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 14, 100), Blocks = blocksFor(N, 256);
  const int Layers = 16;
  Buffer<int> Index(N, randomIndices(1, N));
  Buffer<float> Bias(N, randomValues(2));
  Buffer<float> State(N, randomValues(3));
  Buffer<float> Shuffled(N);

  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Replay;
  check(cudaStreamCreate(&Stream), "cudaStreamCreate");
  check(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal),
        "cudaStreamBeginCapture");
  for (int Layer = 0; Layer < Layers; ++Layer) {
    shuffleStep<<<Blocks, 256, 0, Stream>>>(N, Index.data(), State.data(),
                                            Shuffled.data());
    biasStep<<<Blocks, 256, 0, Stream>>>(N, Bias.data(), Shuffled.data(),
                                         State.data());
  }
  check(cudaStreamEndCapture(Stream, &Graph), "cudaStreamEndCapture");
  check(cudaGraphInstantiate(&Replay, Graph, 0), "cudaGraphInstantiate");
  Bench.timeLoop(State, [&] {
    check(cudaGraphLaunch(Replay, Stream), "cudaGraphLaunch");
  });
  check(cudaGraphExecDestroy(Replay), "cudaGraphExecDestroy");
  check(cudaGraphDestroy(Graph), "cudaGraphDestroy");
  check(cudaStreamDestroy(Stream), "cudaStreamDestroy");
}

static const Registration Registered("loop-graph", run);
