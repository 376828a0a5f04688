// Rounds of a block cipher in the manner of AES: each byte of the state indexes
// one of four tables.

#include "../Harness.h"

using namespace bench;

__global__ void tableCipher(const unsigned *Tables, const unsigned *Keys,
                            uint4 *Data, int Rounds, int N) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= N)
    return;
  uint4 S = Data[I];
  auto Mix = [&](unsigned A, unsigned B, unsigned C, unsigned D) {
    return Tables[A >> 24] ^ Tables[256 + (B >> 16 & 255)] ^
           Tables[512 + (C >> 8 & 255)] ^ Tables[768 + (D & 255)];
  };
  for (int R = 0; R < Rounds; ++R)
    S = {Mix(S.x, S.y, S.z, S.w) ^ Keys[4 * R],
         Mix(S.y, S.z, S.w, S.x) ^ Keys[4 * R + 1],
         Mix(S.z, S.w, S.x, S.y) ^ Keys[4 * R + 2],
         Mix(S.w, S.x, S.y, S.z) ^ Keys[4 * R + 3]};
  Data[I] = S;
}

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 22, 300), Rounds = 14;
  auto Entry = [](unsigned I) { return I * 2246822519u; };
  auto Word = [](unsigned I) { return I * 2654435761u; };
  Buffer<unsigned> Tables(1024, Entry);
  Buffer<unsigned> Keys(4 * Rounds, Entry);
  Buffer<uint4> Data(N, [&](int I) {
    return uint4{Word(4 * I), Word(4 * I + 1), Word(4 * I + 2),
                 Word(4 * I + 3)};
  });
  Bench.timeKernel(Data, [&] {
    tableCipher<<<blocksFor(N, 256), 256>>>(Tables.data(), Keys.data(),
                                            Data.data(), Rounds, N);
  });
}

static const Registration Registered("irregular-table-cipher", run);
