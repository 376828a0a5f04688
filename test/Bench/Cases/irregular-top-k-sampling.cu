// Samples a token from the eight likeliest that a grammar allows. A block has
// one request. Each thread keeps a sorted list, and the block merges the lists.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

constexpr int TopK = 8, BlockSize = 512, Warps = BlockSize / WarpSize;

struct Candidate {
  float Logit;
  int Token;
};

struct Request {
  int Row, GrammarState;
  float Temperature, Uniform;
};

__device__ inline bool beats(Candidate A, Candidate B) {
  return A.Logit > B.Logit || (A.Logit == B.Logit && A.Token < B.Token);
}

__global__ void sampleTopK(int Vocabulary, const Request *Requests,
                           const float *Logits, const unsigned *Masks,
                           int *Sampled) {
  __shared__ Candidate Leaders[Warps], Winners[TopK];
  Request Mine = Requests[blockIdx.x];
  const float *Row = Logits + int64_t{Mine.Row} * Vocabulary;
  const unsigned *Allowed =
      Masks + Mine.GrammarState * ((Vocabulary + 31) / 32);
  const Candidate None = {-INFINITY, INT32_MAX};

  Candidate Best[TopK];
  for (Candidate &Each : Best)
    Each = None;
  for (int Token = threadIdx.x; Token < Vocabulary; Token += BlockSize) {
    Candidate New = {Row[Token], Token};
    if (!(Allowed[Token / 32] >> Token % 32 & 1) || !beats(New, Best[TopK - 1]))
      continue;
    Best[TopK - 1] = New;
#pragma unroll
    for (int I = TopK - 1; I > 0; --I) {
      if (beats(Best[I], Best[I - 1])) {
        Candidate Beaten = Best[I - 1];
        Best[I - 1] = Best[I];
        Best[I] = Beaten;
      }
    }
  }

  for (int Rank = 0, Taken = 0; Rank < TopK; ++Rank) {
    Candidate Offer = Best[Taken], Leader = Offer;
    for (int Offset = WarpSize / 2; Offset > 0; Offset /= 2) {
      Candidate Other = {__shfl_xor_sync(AllLanes, Leader.Logit, Offset),
                         __shfl_xor_sync(AllLanes, Leader.Token, Offset)};
      if (beats(Other, Leader))
        Leader = Other;
    }
    if (threadIdx.x % WarpSize == 0)
      Leaders[threadIdx.x / WarpSize] = Leader;
    __syncthreads();
    for (Candidate Other : Leaders)
      if (beats(Other, Leader))
        Leader = Other;
    Taken += Leader.Token == Offer.Token;
    if (threadIdx.x == 0)
      Winners[Rank] = Leader;
    __syncthreads();
  }

  if (threadIdx.x != 0)
    return;
  float Cumulative[TopK], Total = 0;
  for (int I = 0; I < TopK; ++I) {
    Total += __expf((Winners[I].Logit - Winners[0].Logit) / Mine.Temperature);
    Cumulative[I] = Total;
  }
  int Choice = 0;
  while (Choice < TopK - 1 && Cumulative[Choice] < Mine.Uniform * Total)
    ++Choice;
  Sampled[blockIdx.x] = Winners[Choice].Token;
}

static void run(const Run &Bench) {
  const int Batch = Bench.size(256, 2), Vocabulary = Bench.size(128256, 6000);
  const int States = 16;
  auto State = randomIndices(1, States);
  auto Value = randomValues(2);
  // An odd step visits each of a power of two of rows once.
  Buffer<Request> Requests(Batch, [&](int I) {
    return Request{I * 1237 % Batch, State(I), 0.75f, (Value(I) + 1) / 2};
  });
  Buffer<float> Logits(Batch * Vocabulary,
                       [](int I) { return (randomAt(3, I) >> 12) / 65536.0f; });
  Buffer<unsigned> Masks(States * blocksFor(Vocabulary, 32),
                         [](int I) { return randomAt(4, I) | randomAt(5, I); });
  Buffer<int> Sampled(Batch);
  Bench.timeKernel(Sampled, [&] {
    sampleTopK<<<Batch, BlockSize>>>(Vocabulary, Requests.data(), Logits.data(),
                                     Masks.data(), Sampled.data());
  });
}

static const Registration Registered("irregular-top-k-sampling", run);
