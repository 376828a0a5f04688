// What the shim and the hooks share with the runtime. A change here needs a new
// abi::Version.
#pragma once

#include "Format/DeviceAbi.h"

namespace gpubounds::abi {

struct KernelStub {
  const void *Function;
  const char *Symbol;
};

/// One translation unit.
struct ModuleRecord {
  const char *Descriptors; ///< One for each GPU architecture, back to back.
  U64 DescriptorBytes;
  const char *CallSites; ///< NUL-terminated texts, back to back.
  U64 CallSiteBytes;
  const KernelStub *Stubs;
  U64 NumStubs;
  const void *Anchor; ///< The host symbol of the anchor kernel.
  /// cudaGetFuncBySymbol of the module's own CUDA runtime.
  int (*GetFunction)(void **Function, const void *Symbol);
};

/// A kernel that nvcc's code has registered with cudart.
struct NvccStub {
  const void *Function;
  const char *Symbol;
  void **Handle;          ///< cudart's, for the fat binary.
  const char *Companions; ///< The object's list of them.
  U64 CompanionBytes;
};

/// The calls in progress that lead to CUDA, in a ring with the newest last. A
/// call site is its module's base plus the offset of its text.
struct CallChain {
  static constexpr U32 Capacity = 8;
  U32 Depth;
  U32 Sites[Capacity];
};

/// What the runtime may ask of the copy of cudart that a call is made to.
struct Cudart {
  int (*GetFunction)(void **Function, const void *Symbol);
  int (*GetName)(const char **Name, const void *Symbol); ///< Null before 12.3.
  int (*GetAddress)(void **Address, const void *Symbol);
  int (*ClearError)();
};

/// What host code shows of how a pointer was made.
struct PointerOrigin {
  U64 Key;             ///< What it is noted for, or 0.
  const void *Pointer; ///< All else holds only for this value.
  const void *Base;    ///< From which it was stepped.
  U64 IsBaseNew;       ///< That came straight from an allocator.
  /// The part that it must stay in, unless PartEnd is 0.
  U64 PartStart, PartEnd;
};

/// The origins of the pointers in a variable, a struct or an array.
struct OriginTable {
  PointerOrigin *Notes; ///< Null if nothing can be noted.
  U64 Mask;             ///< One less than their number, a power of two.
  U64 Start;            ///< Where in the variable offsets count from.

  U64 keyOf(U64 Offset) const { return Start + Offset + 1; }
  /// The one note that may be for \p Offset.
  PointerOrigin &noteAt(U64 Offset) const {
    return Notes[(Start + Offset) / sizeof(void *) & Mask];
  }
  const PointerOrigin *find(U64 Offset) const {
    return Notes && noteAt(Offset).Key == keyOf(Offset) ? &noteAt(Offset)
                                                        : nullptr;
  }
};

/// A table as a caller offers it, with the address of its variable.
struct OriginLoan {
  OriginTable Table;
  U64 IsTaken;
};

struct ArgumentOrigins {
  U64 Key; ///< One more than its parameter.
  OriginTable Table;
};

/// Origins pass between functions in slots: first those of a result's members,
/// and then those of arguments.
constexpr U32 NumResultSlots = 2, NumArgumentSlots = 64;
constexpr bool hasSlot(U32 Argument) { return Argument < NumArgumentSlots; }

/// A call of CUDA that the program has made, and that is not passed on yet.
struct Call {
  void *const *Arguments;
  /// Passes it on, with the values that Arguments lead to by then.
  int (*Run)(const Call *);
  void (*Real)();
  void *Module; ///< Null for a hook.
  const CallChain *Where;
  const Cudart *Library; ///< Null for a call of the driver.
  /// Of a launch's arguments, up to one whose key is 0. It may be null.
  const ArgumentOrigins *Origins;
};

/// Gives the call's status, or PassOn if the caller is still to make it.
using Handler = int (*)(const Call *);
constexpr int PassOn = -__INT_MAX__;

struct Runtime {
  void *(*AddModule)(const ModuleRecord *, U32 *CallSiteBase);
  void (*RemoveModule)(void *Module);
  /// That of a row of CudaCalls.def, or null.
  Handler (*FindHandler)(const char *Name);
  void (*AfterCall)(int Status, const char *Name, const CallChain *);
  void (*AddRegion)(const void *Start, U64 Bytes, const char *Name,
                    const CallChain *);
  void (*RemoveRegion)(const void *Start, const CallChain *);
  /// Reports \p Bytes at the pointer if they do not lie where it may reach.
  void (*CheckPart)(const PointerOrigin *, U64 Bytes, const CallChain *);
  /// The bytes that an at::TensorBase spans, or 0 if it is not to be bounded.
  U64 (*BytesOfView)(const void *Tensor);
  decltype(AddRegion) AddCapturedRegion;
  void (*AddStub)(void *Module, const NvccStub *);
};

/// The one function that programs look up. For another \p Version it gives
/// null, and says to rebuild.
using GetRuntime = const Runtime *(*)(U32 Version);
constexpr const char *GetRuntimeSymbol = "gpubounds_get_runtime_table";

/// For the preloaded library. It gives what the program is to get in place of
/// \p Real, which is that itself if \p Name has no hook.
using GetHook = void *(*)(const char *Name, void *Real);
constexpr const char *GetHookSymbol = "gpubounds_get_hook";

} // namespace gpubounds::abi
