// What the program asks of CUDA, in the same terms whichever call it used.
#pragma once

#include "Format/Abi.h"

#include <cstdint>
#include <cstring>

namespace gpubounds {

/// A call that the runtime makes on the program's behalf.
struct CudaCall : abi::Call {
  const char *Name;
  /// Whether a null stream is the thread's own.
  bool IsPerThread;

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

enum class MemoryKind : uint8_t { Device, Pool, Managed, Pinned, Pitched };

struct AllocateCall : CudaCall {
  void **Pointer;
  uint64_t Bytes;
  MemoryKind Kind;
  /// For pitched memory, Bytes counts rows of this size.
  const size_t *Pitch = nullptr;
  void *Pool = nullptr; ///< Null if the call names none.
  uint64_t Width = 0;   ///< The bytes that are used of each row.

  int operator()(uint64_t Size) const { return with(Pitch ? 3 : 1, Size); }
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

/// The stream that stands for all of a device's work.
constexpr uint64_t WholeDevice = ~uint64_t(0);

} // namespace gpubounds
