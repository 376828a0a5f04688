// Follows PyTorch's caching allocator with no code that is built against it.
// The allocator tells its profiler of each block, through a function that the
// hooks stand in for. That gives a rounded size; the exact one is taken from
// c10::Allocator::allocate, whose place among the virtual functions is fixed.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace gpubounds {

class TorchPool {
public:
  /// It does its work once, as soon as the allocator is loaded.
  void attach();
  /// The bytes that were asked for, where this thread is given \p Block.
  static uint64_t askedBytes(uint64_t Block);

private:
  std::mutex Lock;
  std::atomic<bool> IsAttached{false};
  std::vector<void *> Table;
};

} // namespace gpubounds
