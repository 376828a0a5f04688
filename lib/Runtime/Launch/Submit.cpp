#include "Runtime/Launch/Stages.h"

#include <algorithm>
#include <cassert>

namespace gpubounds {

/// Lists a variant's arguments: the kernel's \p Own, then the \p Extras.
static void joinArguments(const Kernel &K, void **Own,
                          std::vector<uint64_t> &Extras,
                          std::vector<void *> &All) {
  All.resize(K.ParamBytes.size() + 1);
  *std::copy_n(Own, K.ParamBytes.size(), All.data()) = Extras.data();
}

static uint64_t elementsAhead(const Buffer &B, const Object &O) {
  // Unknown memory reaches so far that its Low wraps.
  bool IsInside = B.Pointer - B.Low < B.High - B.Low;
  return IsInside ? std::min((B.High - B.Pointer) / O.unit(), abi::MostElements)
                  : 0;
}

void LaunchStages::setArguments(Context &In, LoadedKernel &K, void **Own,
                                uint64_t Number, CUdeviceptr Table,
                                Workspace &Work) const {
  Work.Extras.resize(abi::NumFixedExtras +
                     abi::NumBufferExtras * K.Buffers.size());
  uint64_t *Next = Work.Extras.data();
  Next[abi::ExtraLog] = In.mapLog();
  Next[abi::ExtraLaunch] = Number;
  Next[abi::ExtraTable] = Table;
  Next[abi::ExtraStack] = K.MayRecurse ? Options.RecursionBytes : UINT64_MAX;
  Next[abi::ExtraTolerated] = Tolerated.sitesOf(K);
  Next[abi::ExtraAlternatives] =
      Work.Bounds.Alternatives.empty() ? 0 : K.Buffers.size();
  Next += abi::NumFixedExtras;
  auto Other = Work.Bounds.Alternatives.begin();
  for (uint32_t I : K.Buffers) {
    const Buffer &B = Work.Launch.Buffers[I];
    Next[abi::BufferBefore] = B.Pointer - B.Low;
    Next[abi::BufferBytes] = B.High - B.Low;
    Next[abi::BufferStart] = B.Low;
    const Object &O = K.Described->Objects[I];
    bool IsAligned = !(B.Pointer & (O.LeastAlignment - 1));
    Next[abi::BufferElements] = IsAligned ? elementsAhead(B, O) : 0;
    Next[abi::BufferRoom] = IsAligned && B.High - B.Low >= O.LongestAccess
                                ? B.High - B.Low - O.LongestAccess + 1
                                : 0;
    // A lower limit only makes more checks fail.
    for (abi::BufferExtra Limit : {abi::BufferElements, abi::BufferRoom})
      Next[Limit] -= Options.Stress ? Next[Limit] / 3 : 0;
    Next[abi::AlternativeStart] = Next[abi::AlternativeBytes] = 0;
    if (Other != Work.Bounds.Alternatives.end() && Other->first == I) {
      const Buffer &Second = Other++->second;
      Next[abi::AlternativeStart] = Second.Low;
      Next[abi::AlternativeBytes] = Second.High - Second.Low;
    }
    Next += abi::NumBufferExtras;
  }
  assert(Other == Work.Bounds.Alternatives.end() && "they are out of order");
  joinArguments(*K.Described, Own, Work.Extras, Work.Arguments);
}

static CUresult start(const Driver &Cuda, CUfunction Function,
                      const LaunchRequest &Request, void **Arguments) {
  const LaunchConfig &C = Request.Config;
  // cudart's launch attributes have the driver's layout and numbers.
  CUlaunchConfig Config{C.Grid.X,
                        C.Grid.Y,
                        C.Grid.Z,
                        C.Block.X,
                        C.Block.Y,
                        C.Block.Z,
                        unsigned(C.SharedBytes),
                        static_cast<CUstream>(C.Stream),
                        static_cast<CUlaunchAttribute *>(C.Attributes),
                        C.NumAttributes};
  CUlaunchAttribute Cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  Cooperative.value.cooperative = 1;
  if (Request.IsCooperative)
    Config.attrs = &Cooperative, Config.numAttrs = 1;
  return Cuda.cuLaunchKernelEx(&Config, Function, Arguments, nullptr);
}

/// \p Kept receives the launch's other attributes.
static LaunchRequest withoutCooperation(LaunchRequest Request,
                                        std::vector<CUlaunchAttribute> &Kept) {
  LaunchConfig &C = Request.Config;
  std::copy_n(static_cast<CUlaunchAttribute *>(C.Attributes), C.NumAttributes,
              std::back_inserter(Kept));
  for (CUlaunchAttribute &One : Kept)
    if (One.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      One.value.cooperative = 0;
  Request.IsCooperative = false, C.Attributes = Kept.data();
  return Request;
}

Loss LaunchStages::submit(Context &In, LoadedKernel &K, Variant &Chosen,
                          const LaunchRequest &Request, Workspace &Work) const {
  assert(Chosen != Variant::Original && "that takes no bounds");
  auto *Stream = static_cast<CUstream>(Request.Config.Stream);
  auto [Function, Why] = Loader.load(In, K, Chosen, Request.Config, K.MayWait);
  if (!Function)
    return Why;
  PointerTables::Lease Table =
      K.UsesTable ? Tables.acquire(In, Stream, K.UsesHeap, &Work.Recent)
                  : nullptr;
  if (K.UsesHeap && !Table)
    Tables.loseHeap(In);
  Work.Bounds.HasUnknownPointer |= K.UsesTable && !Table;
  setArguments(In, K, Request.Arguments, Past.add(Work.Launch, K.Buffers),
               Table ? Table->Address : 0, Work);
  CUresult Status = start(Cuda, Function, Request, Work.Arguments.data());
  // Code without the plugin may have set an attribute.
  if (Status != CUDA_SUCCESS && Loader.copyAttributes(K, Function))
    Status = start(Cuda, Function, Request, Work.Arguments.data());
  // Blocks that never wait for each other may as well take turns.
  if (std::vector<CUlaunchAttribute> Kept;
      Status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE && !K.MayWait &&
      !K.Described->has(AccessKind::Call) &&
      Loader.isResident(In, K.Original, Request.Config))
    Status = start(Cuda, Function, withoutCooperation(Request, Kept),
                   Work.Arguments.data());
  if (Table)
    Tables.submitted(In, Table, Stream);
  // If the original fails too, cudart reports that.
  return Status == CUDA_SUCCESS                              ? Loss::None
         : Status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ? Loss::Residency
                                                             : Loss::Refused;
}

bool LaunchStages::submitAgain(Context &In, const LoadedKernel &K,
                               Variant Chosen, const LaunchRequest &Request,
                               const LaunchFacts &Earlier,
                               std::vector<uint64_t> &Extras,
                               Workspace &Work) const {
  if (!Past.isRecent(Extras[abi::ExtraLaunch]))
    Extras[abi::ExtraLaunch] = Past.add(Earlier, K.Buffers);
  auto *Stream = static_cast<CUstream>(Request.Config.Stream);
  PointerTables::Lease Table;
  if (K.UsesTable) {
    if (Table = Tables.acquire(In, Stream, K.UsesHeap, &Work.Recent); !Table)
      return false;
    Extras[abi::ExtraTable] = Table->Address;
  }
  joinArguments(*K.Described, Request.Arguments, Extras, Work.Arguments);
  CUresult Status = start(Cuda, K.Variants[size_t(Chosen)].Handle, Request,
                          Work.Arguments.data());
  if (Table)
    Tables.submitted(In, Table, Stream);
  return Status == CUDA_SUCCESS;
}

bool LaunchStages::submitOriginal(CUfunction Original,
                                  const LaunchRequest &Request) const {
  return start(Cuda, Original, Request, Request.Arguments) == CUDA_SUCCESS;
}

void LaunchStages::addToJournal(PastLaunch Launch,
                                const LaunchRequest *Request) const {
  Launch.Stream = streamKey(uintptr_t(Launch.Config.Stream));
  Launch.Period = Launches.period(), Launch.Moment = Memory.now();
  Latest.add(Launch, Request);
}

void LaunchStages::awaitIfEarly(LoadedVariant &Started, CUstream Stream) const {
  constexpr unsigned Early = 8;
  constexpr int Milliseconds = 100;
  if (Started.NumAwaited >= Early)
    return;
  ++Started.NumAwaited;
  RelaxedCapture Relaxed(Cuda);
  // The kernel may be waiting for a later one, or for the host.
  if (!Cuda.await(Stream, std::min(Options.WaitMs, Milliseconds)))
    Started.NumAwaited = Early;
}

} // namespace gpubounds
