#include "Runtime/Memory/TorchPool.h"
#include "Runtime/Memory/LiveMemory.h"

#include <dlfcn.h>
#include <utility>

namespace gpubounds {

/// A table of virtual functions has two words before it. Ours has a third, for
/// the function that it replaces. The two destructors come before allocate.
constexpr ptrdiff_t WordsBefore = 2, OriginalAt = -3, AllocateAt = 2;

static thread_local uint64_t Asked = 0;

/// The result is returned through the first argument.
static void *allocate(void *Result, void *Allocator, size_t Bytes) {
  struct Scope {
    uint64_t Outer;
    ~Scope() { Asked = Outer; }
  } Own{std::exchange(Asked, Bytes)};
  void **Functions = *static_cast<void ***>(Allocator);
  return reinterpret_cast<decltype(&allocate)>(Functions[OriginalAt])(
      Result, Allocator, Bytes);
}

uint64_t TorchPool::askedBytes(uint64_t Block) {
  return Asked && Asked <= Block ? std::exchange(Asked, 0) : Block;
}

void TorchPool::attach() {
  // PyTorch 2.11 has about 50.
  constexpr ptrdiff_t MostFunctions = 128;
  if (IsAttached)
    return;
  void *Library = dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  auto *Current = static_cast<void ***const *>(
      Library ? dlsym(Library, "_ZN3c104cuda20CUDACachingAllocator9allocatorE")
              : nullptr);
  dlerror();
  std::lock_guard Locked(Lock);
  if (!Current || !*Current || IsAttached)
    return;
  void **Functions = **Current;
  Table = {Functions[AllocateAt]};
  // The table's length is not known, and what follows it does no harm.
  for (ptrdiff_t I = -WordsBefore;
       I < MostFunctions && isHostMemory(uintptr_t(Functions + I)); ++I)
    Table.push_back(Functions[I]);
  Functions = Table.data() - OriginalAt;
  Functions[AllocateAt] = reinterpret_cast<void *>(allocate);
  __atomic_store_n(*Current, Functions, __ATOMIC_RELEASE);
  IsAttached = true;
}

} // namespace gpubounds
