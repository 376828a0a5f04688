// The layouts that instrumented programs share with the runtime. Binaries built
// with one release run on the runtime of any later one, so members are only
// ever appended. This is also compiled for the GPU, and so includes nothing.
#pragma once

namespace gpubounds::abi {

using U32 = __UINT32_TYPE__;
using U64 = __UINT64_TYPE__;
using I64 = __INT64_TYPE__;

constexpr U32 Version = 1;

// A variant takes the kernel's own parameters, then these as 64-bit integers:
// the address of the FaultLog, the launch's number, and for each buffer, in the
// order of the descriptor's objects, the bytes before its pointer and its size.

/// The first bad access at a site.
struct FaultRecord {
  U32 IsComplete;
  U32 Object;
  U32 Operation; ///< One more than the operation that overflowed, or 0.
  U32 Thread[3], Block[3];
  U64 Counter; ///< The address of the site's count of faults.
  U64 Launch;
  I64 Offset; ///< From the start of the object.
  U64 Bytes, ObjectBytes;
  I64 Left, Right; ///< That operation's operands.
};

/// In host memory, so that it can be read whatever state the GPU is in.
struct FaultLog {
  static constexpr U32 Capacity = 1000;
  U32 Count;
  FaultRecord Records[Capacity];
};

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

struct Launch {
  const void *Function;
  void **Arguments;
  LaunchConfig Config;
  bool IsCooperative;
  bool IsPerThread; ///< Stream 0 means the thread's own stream.
};

struct Runtime {
  void *(*AddModule)(const ModuleRecord *, U32 *CallSiteBase);
  void (*RemoveModule)(void *Module);
  /// False if the caller is to launch the original.
  bool (*LaunchVariant)(void *Module, const Launch *, const CallChain *);
  U64 (*PaddedSize)(U64 Bytes);
  void (*Allocated)(void *Pointer, U64 Bytes, const CallChain *);
  void (*Freeing)(void *Pointer, const CallChain *);
  void (*AfterCall)(int Status, const CallChain *);
  void (*BeforeReset)();
  void (*AttributesChanged)();
};

/// The runtime's one exported function. Null if \p Version is too new for it.
using GetRuntime = const Runtime *(*)(U32 Version);
constexpr const char *GetRuntimeSymbol = "gpubounds_get_runtime";

} // namespace gpubounds::abi
