// What the program asks of CUDA, in the same terms whichever call it used.
#pragma once

#include "Format/Abi.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace gpubounds {

/// A call that the runtime makes on the program's behalf.
struct CudaCall : abi::Call {
  const char *Name;
  /// Whether a null stream is the thread's own.
  bool IsPerThread;
  /// Code without the plugin makes it.
  bool isHooked() const { return !Module; }

  int operator()() const { return Run(this); }
  /// Makes it with \p Value for a pointer or a size among its arguments.
  int with(unsigned Index, uint64_t Value) const {
    std::memcpy(Arguments[Index], &Value, sizeof Value);
    return Run(this);
  }
};

// In what follows, a null stream is the legacy one.

struct Dim3 {
  uint32_t X, Y, Z;
};

struct LaunchConfig {
  Dim3 Grid, Block;
  uint64_t SharedBytes;
  void *Stream;
  void *Attributes;
  uint32_t NumAttributes;
  /// The fewest in a cluster.
  uint32_t ClusterBlocks = 1;

  template <class Sizes> void setCluster(const Sizes &Given) {
    uint32_t Blocks = Given.x * Given.y * Given.z;
    ClusterBlocks = Blocks ? Blocks : 1;
  }
};

/// How the program names a kernel.
struct KernelName {
  /// For cudart, a host stub. Else, or as well, a CUfunction or a CUkernel.
  const void *Handle;
  const void *Caller = nullptr; ///< The Module that names it.
  const abi::Cudart *Library = nullptr;
};

struct LaunchRequest {
  const void *Function;
  void **Arguments;
  LaunchConfig Config;
  bool IsCooperative = false;
  void **Extra = nullptr; ///< The driver's other way to pass arguments.
  const abi::ArgumentOrigins *Origins = nullptr; ///< As in abi::Call.
};

/// The buffer that \p Extra names, which may be null. Empty if it has none.
inline std::string_view packedArguments(void **Extra) {
  // CU_LAUNCH_PARAM_BUFFER_POINTER and CU_LAUNCH_PARAM_BUFFER_SIZE.
  constexpr uintptr_t PointerKey = 1, SizeKey = 2;
  const char *Packed = nullptr;
  size_t Bytes = 0;
  for (; Extra && *Extra; Extra += 2)
    if (uintptr_t(Extra[0]) == PointerKey)
      Packed = static_cast<char *>(Extra[1]);
    else if (uintptr_t(Extra[0]) == SizeKey && Extra[1])
      Bytes = *static_cast<size_t *>(Extra[1]);
    else
      return {};
  return {Packed, Packed ? Bytes : 0};
}

enum class MemoryKind : uint8_t { Device, Pool, Managed, Pinned, Pitched };

struct AllocateCall : CudaCall {
  void **Pointer;
  uint64_t Bytes;
  MemoryKind Kind;
  /// For pitched memory, Bytes counts rows of this size.
  const size_t *Pitch = nullptr;
  void *Pool = nullptr;   ///< Null if the call names none.
  uint64_t Width = 0;     ///< The bytes that are used of each row.
  unsigned SizeIndex = 1; ///< Of the argument that Bytes is.

  int operator()(uint64_t Size) const { return with(SizeIndex, Size); }
};

struct FreeCall : CudaCall {
  uint64_t Pointer;
  MemoryKind Kind; ///< Pool if it is ordered in Stream.
  void *Stream = nullptr;

  int operator()(uint64_t Chosen) const { return with(0, Chosen); }
};

/// What a copy or a fill touches on one side.
struct Span {
  const void *Base;
  uint64_t Offset, Bytes;
  bool IsWritten;
  bool IsOnDevice; ///< By what the call says.
};

/// One that has no bytes touches nothing.
using Spans = std::array<Span, 2>;

/// What a library's call touches through one pointer: Count pieces, which start
/// Stride bytes apart.
struct LibraryOperand {
  const char *Name;
  const void *Base;
  uint64_t Bytes;
  bool IsWritten;
  uint64_t Count = 1;
  int64_t Stride = 0;
  /// The stride is that of an array of pieces, and so no distance between two
  /// buffers.
  bool IsDense = true;
};

/// All of that call's operands. The unused ones have no name.
using NamedPointers = std::array<std::pair<const char *, const void *>, 4>;

/// The stream that stands for all of a device's work.
constexpr uint64_t WholeDevice = ~uint64_t(0);

} // namespace gpubounds
