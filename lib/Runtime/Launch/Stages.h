// What is done for each launch, in a stream or in a graph. The stages are in
// order, and each has a file. The last is to record it in LaunchStats.
#pragma once

#include "Runtime/Graph/Captures.h"
#include "Runtime/Launch/Companions.h"
#include "Runtime/Launch/Contract.h"
#include "Runtime/Launch/Journal.h"
#include "Runtime/Launch/LaunchStats.h"
#include "Runtime/Launch/VariantLoader.h"
#include "Runtime/Memory/PointerTables.h"
#include "Runtime/Report/CoreDumps.h"
#include "Runtime/Report/Faults.h"
#include "Runtime/Report/Tolerance.h"
#include "Support/RecentKeys.h"

namespace gpubounds {

struct Identity {
  CUfunction Function = nullptr;
  LoadedKernel *Loaded = nullptr; ///< Null if it cannot be checked.
  std::string Name;
  /// An instrumented object has registered it, and tells when it goes.
  bool IsRegistered = false;
  /// The same for an object from gpubounds-nvcc.
  bool IsAdopted = false;
  /// It holds only until the kernel is launched.
  bool IsProvisional = false;
  /// Null without the hooks.
  KernelFacts *Facts = nullptr;
};

std::string demangled(const char *Symbol);

constexpr const char *OldDriver =
    "graphs and launches through the driver need a driver for CUDA 12.3";

/// A tensor that a script passes to a kernel.
struct View {
  uint64_t Start, Bytes;
};

/// What the stages hand on. It is used again, so that a launch allocates
/// nothing.
struct Workspace {
  LaunchFacts Launch;
  /// Of some of its pointers. The key is the object.
  std::vector<abi::PointerOrigin> Origins;
  Resolution Bounds;
  RecentAnswers Recent;
  RecentKeys Planned; ///< Launches, by LaunchCache's hash.
  std::vector<Wide> Values;
  std::vector<uint64_t> Extras;
  std::vector<void *> Arguments;
};

/// A context that one is given must be current.
struct LaunchStages {
  // Identify.cpp: from whatever the program calls a kernel to its CUfunction,
  // and from that to its descriptor.

  /// The id of the context in which \p Given would run, if there can be one.
  std::optional<uint64_t> contextFor(const KernelName &Given) const;
  Identity identify(Context &In, const KernelName &Given,
                    bool IsLaunched = true) const;
  /// Whether \p Given is a stub for which cudart would start \p Found.
  bool isCudartsChoice(const Identity &Found, const KernelName &Given) const;
  /// Gives \p Request a list of arguments, if it has them in one buffer. False
  /// if the driver will refuse it.
  static bool findArguments(const Kernel &K, LaunchRequest &Request,
                            std::vector<void *> &Unpacked);

  // Resolve.cpp: reads its arguments, and gives its pointers bounds.

  static void readOrigins(const LoadedKernel &K,
                          const abi::ArgumentOrigins *List, Workspace &Work);
  /// Each pointer that is the start of one of \p Views must stay in it.
  static void addViews(const LoadedKernel &K, void **Arguments,
                       const std::vector<View> &Views, Workspace &Work);
  static void readArguments(const LoadedKernel &K, void **Arguments,
                            LaunchFacts &Launch);
  /// Whether the original may run, by the bounds that PyTorch has given. Most
  /// launches of a model need no more, and this does not ask the driver.
  bool isProvedOnTensors(const Context &In, const LoadedKernel &K,
                         ContractMemo &Memo, Workspace &Work) const;
  /// Fills in \p Work's bounds. Its header, arguments and origins must be read.
  void resolve(const Context &In, const LoadedKernel &K, ContractMemo &Memo,
               Workspace &Work) const;
  /// The launch has gone into a graph, and is resolved later.
  void noteCapture(const Context &In, const Identity &K,
                   const LaunchRequest &Request, const Place &Where,
                   const Workspace &Work) const;

  // Judge.cpp: which variant it needs, by its contract and by the solver.

  /// If launches are traced, \p Why is told why the full variant is needed.
  Variant judge(const Context &In, LoadedKernel &K, Workspace &Work,
                std::string &Why) const;

  // Submit.cpp: gives a variant its bounds, and starts it.

  void setArguments(Context &In, LoadedKernel &K, void **Own, uint64_t Number,
                    CUdeviceptr Table, Workspace &Work) const;
  /// Starts \p Chosen, or a variant that stands in for it. Else it says why the
  /// original must run.
  Loss submit(Context &In, LoadedKernel &K, Variant &Chosen,
              const LaunchRequest &Request, Workspace &Work) const;
  /// Starts it with the \p Extras of an \p Earlier launch, if it can.
  bool submitAgain(Context &In, const LoadedKernel &K, Variant Chosen,
                   const LaunchRequest &Request, const LaunchFacts &Earlier,
                   std::vector<uint64_t> &Extras, Workspace &Work) const;
  /// If it fails, the program's own call must say why.
  bool submitOriginal(CUfunction Original, const LaunchRequest &Request) const;
  /// Most bugs show in a kernel's first launches. With this, a script is told
  /// on the very line that made one.
  void awaitIfEarly(LoadedVariant &Started, CUstream Stream) const;
  /// A kernel's launch, or with no \p Request a graph's, is about to be made.
  void addToJournal(PastLaunch Launch, const LaunchRequest *Request) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Modules &Code;
  Companions &Lifted;
  Contexts &Known;
  Allocations &Memory;
  CallSites &Sites;
  Proofs &Jit;
  FaultCollector &Faults;
  Tolerance &Tolerated;
  VariantLoader &Loader;
  PointerTables &Tables;
  Captures &Captured;
  LaunchRecords &Past;
  LaunchStats &Launches;
  PythonBridge &Script;
  Journal &Latest;
  CoreDumps &Dumps;
};

} // namespace gpubounds
