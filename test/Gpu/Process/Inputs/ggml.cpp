// The few calls of ggml that gpubounds uses. A tensor has 40 bytes.
#include <cstddef>

#ifndef STEP
#define STEP 128
#endif

struct Tensor {
  const char *Name;
  void *Start;
};
struct Allocator {
  void *Buffer;
  size_t Used;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void *ggml_get_data(const Tensor *T) { return T->Start; }
const char *ggml_get_name(const Tensor *T) { return T->Name; }
size_t ggml_backend_buffer_get_alloc_size(void *, const Tensor *) { return 40; }

int ggml_tallocr_alloc(Allocator *From, Tensor *T) {
  T->Start = static_cast<char *>(From->Buffer) + From->Used;
  From->Used += STEP;
  return 0;
}

void cut(void *Buffer, const char *const *Names, void **Starts, int Count) {
  Allocator From{Buffer, 0};
  for (int I = 0; I < Count; ++I) {
    Tensor T{Names[I], nullptr};
    Starts[I] = ggml_tallocr_alloc(&From, &T) ? nullptr : T.Start;
  }
}
}
// NOLINTEND(readability-identifier-naming)
