// Built on first use, against the PyTorch that is installed.
#include <gpubounds/torch.h>

extern "C" void gpubounds_watch_torch_allocator() {
  gpubounds::watchTorchAllocator();
}
