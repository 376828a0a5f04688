#include "Runtime/Memory/TensorViews.h"
#include "Runtime/Report/Output.h"

#include <dlfcn.h>

namespace gpubounds {

void TensorViews::load() {
  void *Torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  auto Find = [&](auto &Function, const char *Name) {
    Function =
        reinterpret_cast<std::decay_t<decltype(Function)>>(dlsym(Torch, Name));
    return Function != nullptr;
  };
  IsLoaded = Find(GetRank, "aoti_torch_get_dim") &&
             Find(GetSizes, "aoti_torch_get_sizes") &&
             Find(GetStrides, "aoti_torch_get_strides") &&
             Find(GetType, "aoti_torch_get_dtype") &&
             Find(BytesOfType, "aoti_torch_dtype_element_size");
  if (!IsLoaded)
    warn("views=1 has no effect, as this PyTorch has no C interface for "
         "tensors");
}

uint64_t TensorViews::bytesOf(const void *Tensor) {
  std::call_once(Once, [&] { load(); });
  int64_t Rank = 0, *Sizes = nullptr, *Strides = nullptr;
  int32_t Type = 0;
  if (!IsLoaded || GetRank(Tensor, &Rank) || GetSizes(Tensor, &Sizes) ||
      GetStrides(Tensor, &Strides) || GetType(Tensor, &Type))
    return 0;
  uint64_t Elements = 1;
  for (int64_t I = 0; I < Rank; ++I) {
    if (Sizes[I] <= 0 || Strides[I] < 0)
      return 0;
    Elements += (Sizes[I] - 1) * Strides[I];
  }
  return Elements * BytesOfType(Type);
}

} // namespace gpubounds
