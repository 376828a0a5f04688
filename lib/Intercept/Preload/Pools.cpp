// The symbols through which pools tell the runtime of their parts.
#include "Intercept/Preload/Hooks.h"

#include <atomic>

namespace gpubounds {

static void addRegion(const void *Start, size_t Bytes, const char *Name,
                      bool IsCaptured) {
  static const auto Add =
      fromRuntime<decltype(&addRegion)>("gpubounds_add_region");
  if (Add)
    Add(Start, Bytes, Name, IsCaptured);
}

EXPORTED void gpubounds_run_region_add(const void *Start, size_t Bytes,
                                       const char *Name) {
  addRegion(Start, Bytes, Name, /*IsCaptured=*/false);
}

EXPORTED void gpubounds_run_region_add_captured(const void *Start, size_t Bytes,
                                                const char *Name) {
  addRegion(Start, Bytes, Name, /*IsCaptured=*/true);
}

EXPORTED void gpubounds_run_region_remove(const void *Start) {
  static const auto Remove =
      fromRuntime<decltype(&gpubounds_run_region_remove)>(
          "gpubounds_script_remove_region");
  if (Remove)
    Remove(Start);
}

/// As c10::Device.
struct TorchDevice {
  int8_t Type, Index;
};

#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
__attribute__((visibility("default"))) void
reportUsage(void *, int64_t, size_t, size_t, TorchDevice) asm(REPORT_USAGE);

void reportUsage(void *Start, int64_t Bytes, size_t Allocated, size_t Reserved,
                 TorchDevice Device) {
  constexpr int8_t Cuda = 1;
  // No lock may be held while the loader is asked.
  static std::atomic<decltype(&reportUsage)> Real;
  static std::atomic<void (*)(const void *, int64_t, int8_t)> Note;
  if (Device.Type == Cuda && !Note)
    Note = fromRuntime<decltype(Note.load())>("gpubounds_note_tensor");
  if (Device.Type == Cuda && Note)
    Note.load()(Start, Bytes, Device.Index);
  if (!Real)
    Real = reinterpret_cast<decltype(&reportUsage)>(nextDefinition(
        REPORT_USAGE, "/libc10.so", __builtin_return_address(0)));
  if (Real)
    Real.load()(Start, Bytes, Allocated, Reserved, Device);
}

/// ggml cuts a buffer into tensors with this. It is not used for a graph's own
/// tensors, which take turns at the same bytes.
// NOLINTNEXTLINE(readability-identifier-naming)
EXPORTED int ggml_tallocr_alloc(void **Allocator, void *Tensor) {
  // Several libraries in a process may each have their own ggml.
  auto Find = [](auto &Call, const char *Name, const void *Near) {
    Call = reinterpret_cast<std::decay_t<decltype(Call)>>(
        nextDefinition(Name, "", Near));
    return Call != nullptr;
  };
  constexpr int Failed = -1;
  int (*Real)(void **, void *) = nullptr;
  if (!Find(Real, "ggml_tallocr_alloc", __builtin_return_address(0)))
    return Failed;
  int Status = Real(Allocator, Tensor);

  static const auto IsWanted =
      fromRuntime<int (*)()>("gpubounds_script_wants_views");
  const auto *Home = reinterpret_cast<const void *>(Real);
  void *(*StartOf)(void *) = nullptr;
  const char *(*NameOf)(void *) = nullptr;
  size_t (*BytesOf)(void *Buffer, void *) = nullptr;
  // The allocator starts with its buffer, which may pad rows for its kernels.
  if (IsWanted && IsWanted() && Find(StartOf, "ggml_get_data", Home) &&
      Find(NameOf, "ggml_get_name", Home) &&
      Find(BytesOf, "ggml_backend_buffer_get_alloc_size", Home))
    addRegion(StartOf(Tensor), BytesOf(*Allocator, Tensor),
              *NameOf(Tensor) ? NameOf(Tensor) : "ggml tensor",
              /*IsCaptured=*/false);
  return Status;
}

} // namespace gpubounds
