// Asks PyTorch for a tensor's shape, through its stable C interface.
#pragma once

#include <cstdint>
#include <mutex>

namespace gpubounds {

class TensorViews {
public:
  /// From the first element of an at::Tensor to the end of its last. 0 if that
  /// cannot be told, or it has none.
  uint64_t bytesOf(const void *Tensor);

private:
  void load();

  std::once_flag Once;
  bool IsLoaded = false;
  int32_t (*GetRank)(const void *, int64_t *) = nullptr;
  int32_t (*GetSizes)(const void *, int64_t **) = nullptr;
  int32_t (*GetStrides)(const void *, int64_t **) = nullptr;
  int32_t (*GetType)(const void *, int32_t *) = nullptr;
  size_t (*BytesOfType)(int32_t) = nullptr;
};

} // namespace gpubounds
