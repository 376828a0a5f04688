// As much of PyTorch's caching allocator as gpubounds relies on.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

// NOLINTBEGIN(readability-identifier-naming)
namespace c10 {

struct Device {
  int8_t Type, Index;
};
void reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t, Device);
extern int NumReported;

using DataPtr = std::shared_ptr<int>;
struct Allocator {
  virtual ~Allocator() = default;
  virtual DataPtr allocate(size_t Bytes) = 0;
  virtual void use(char *Block) = 0;
};

namespace cuda::CUDACachingAllocator {
extern std::atomic<Allocator *> allocator;
}

} // namespace c10
// NOLINTEND(readability-identifier-naming)
