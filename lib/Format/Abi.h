// The layouts that instrumented programs share with the runtime. Binaries built
// with one release run on the runtime of any later one, so members are only
// ever appended.
#pragma once

#include "Format/DeviceAbi.h"

namespace gpubounds::abi {

constexpr U32 Version = 2;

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

/// The calls in progress that lead to CUDA, in a ring with the newest last. A
/// call site is its module's base plus the offset of its text.
struct CallChain {
  static constexpr U32 Capacity = 8;
  U32 Depth;
  U32 Sites[Capacity];
};

struct Dim3 {
  U32 X, Y, Z;
};

/// Laid out as cudaLaunchConfig_t.
struct LaunchConfig {
  Dim3 Grid, Block;
  U64 SharedBytes;
  void *Stream;
  void *Attributes;
  U32 NumAttributes;
};

// In what follows, a null stream is the legacy one. The shim has replaced it
// where it meant the thread's own.

struct Launch {
  const void *Function;
  void **Arguments;
  LaunchConfig Config;
  bool IsCooperative;
  bool IsThroughDriver; ///< Function is the driver's handle.
  /// cudaFuncGetName of the caller's own CUDA runtime, if it has one.
  int (*GetName)(const char **Name, const void *Function);
  void **Extra; ///< The driver's other way to pass arguments.
};

/// A call of CUDA, which the runtime makes on the program's behalf.
struct Call {
  const char *Name;
  const CallChain *Where;
  /// Value is the size to allocate, or the pointer to free.
  int (*Run)(const void *State, U64 Value);
  const void *State;

  int operator()(U64 Value = 0) const { return Run(State, Value); }
};

enum class MemoryKind : U32 { Device, Pool, Managed, Pinned, Pitched };

struct AllocateCall : Call {
  void **Pointer;
  U64 Bytes;
  MemoryKind Kind;
  const U64 *Pitch;    ///< For pitched memory, Bytes counts rows of this size.
  int (*ClearError)(); ///< cudaGetLastError, unless the call is the driver's.
};

struct FreeCall : Call {
  void *Pointer;
  MemoryKind Kind; ///< Pool if it is ordered in Stream.
  void *Stream;
};

/// What a copy or a fill touches on one side.
struct Span {
  const void *Base;
  U64 Offset, Bytes;
  bool IsWritten;
  bool IsOnDevice; ///< By what the call says.
};

/// The stream that stands for all of a device's work.
constexpr U64 WholeDevice = ~U64(0);

struct Runtime {
  void *(*AddModule)(const ModuleRecord *, U32 *CallSiteBase);
  void (*RemoveModule)(void *Module);
  /// False if the caller is to launch the original.
  bool (*LaunchVariant)(void *Module, const Launch *, const CallChain *);
  int (*Allocate)(const AllocateCall *);
  int (*Free)(const FreeCall *);
  int (*Transfer)(const Call *, const Span *, U32 NumSpans);
  /// For a call that waits until a stream is idle, if it succeeds.
  int (*Synchronise)(const Call *, U64 Stream);
  void (*AfterCall)(int Status, const char *Name, const CallChain *);
  void (*BeforeReset)(const CallChain *);
  /// The program is about to ask how much memory is in use.
  void (*BeforeMemoryQuery)();
  /// A function's attributes or the access between devices may have changed.
  void (*SettingsChanged)();

  void (*GraphInstantiated)(void *Exec, void *Graph, U64 Flags,
                            const CallChain *);
  int (*LaunchGraph)(const Call *, void *Exec, void *Stream);
  /// Child is null if the whole of Exec has taken Graph's parameters.
  void (*GraphUpdated)(void *Exec, void *Child, void *Graph, const CallChain *);
  void (*GraphKernelChanged)(void *Module, void *Exec, void *Node,
                             const Launch *, const CallChain *);
  /// Exec is about to be changed in a way that the runtime will not be told of.
  void (*AbandonGraph)(void *Exec);
  void (*BeforeExecDestroyed)(void *Exec);
  void (*BeforeNodeDestroyed)(void *Node);
  /// True if the runtime still needs the graph, and will destroy it later.
  bool (*KeepsGraph)(void *Graph);

  /// The driver is about to unload a module or a library.
  void (*BeforeUnload)();
  /// From now on, all launches and unloads through the driver are told.
  void (*DriverIsHooked)();

  void (*AddRegion)(const void *Start, U64 Bytes, const char *Name,
                    const CallChain *);
  void (*RemoveRegion)(const void *Start, const CallChain *);

  /// Takes the padding off the driver's size for the allocation at Address.
  void (*HidePadding)(U64 Address, U64 *Bytes);

  /// Whether the program has freed Address, though the driver still holds it.
  bool (*IsKept)(U64 Address);
  int (*AllocateFromPool)(const AllocateCall *, void *Pool);
  /// A pool has been made, or is about to be destroyed.
  void (*PoolChanged)(void *Pool, bool IsUnbounded);
  /// The program has loaded a kernel, by its stub or by the driver's handle.
  void (*KernelLoaded)(void *Module, const void *Function, bool IsHandle);
  void (*StackLimitSet)();
  /// Takes what was added for variants off the driver's limit.
  void (*HideStack)(U64 *Bytes);
};

/// The one function that programs look up. Null if \p Version is too new for
/// it.
using GetRuntime = const Runtime *(*)(U32 Version);
constexpr const char *GetRuntimeSymbol = "gpubounds_get_runtime";

} // namespace gpubounds::abi
