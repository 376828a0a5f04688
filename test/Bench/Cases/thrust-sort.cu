// thrust::sort of integers, which is CUB's radix sort.

#include "../Harness.h"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <map>

using namespace bench;

namespace {

/// Keeps Thrust's temporary buffers, as cudaFree would wait for the GPU.
class ScratchCache {
public:
  using value_type = char;

  char *allocate(std::ptrdiff_t Bytes) {
    // A sort holds one buffer at a time.
    return BySize.try_emplace(Bytes, Bytes).first->second.data();
  }
  void deallocate(char *, size_t) {}

private:
  std::map<int, Buffer<char>> BySize;
};

} // namespace

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 24, 20000);
  Buffer<int> Unsorted(N, randomIndices(1, INT32_MAX));
  Buffer<int> Keys(N);
  ScratchCache Scratch;
  Bench.timeKernel(Keys, [&] {
    check(cudaMemcpyAsync(Keys.data(), Unsorted.data(), N * sizeof(int),
                          cudaMemcpyDeviceToDevice),
          "cudaMemcpyAsync");
    thrust::sort(thrust::cuda::par_nosync(Scratch), Keys.data(),
                 Keys.data() + N);
  });
}

static const Registration Registered("thrust-sort", run);
