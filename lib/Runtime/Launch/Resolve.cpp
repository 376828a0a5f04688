#include "Runtime/Launch/Stages.h"

#include <filesystem>

namespace gpubounds {
namespace {

class DescribedUses final : public PointerUses {
public:
  DescribedUses(const LoadedKernel &K, ContractMemo &Memo, Workspace &Work)
      : K(K), Memo(Memo), Work(Work) {}

  Variant variant() override {
    return !misalignedIn(Work.Launch, K.Buffers) && Memo.holds(Work.Launch)
               ? K.IfContractHolds
               : K.Otherwise;
  }
  uint32_t strideOf(uint32_t Object) override {
    return K.Described->Objects[Object].Stride;
  }
  std::pair<uint64_t, uint64_t> touchedAhead(uint32_t Object) override {
    return gpubounds::touchedAhead(Object, Work.Launch, Work.Values);
  }
  /// Kernels that are written in Python do, as Triton's and Numba's are.
  bool takesArrays() override {
    const std::vector<Site> &Sites = K.Described->Sites;
    return !Sites.empty() &&
           std::filesystem::path(Sites[0].Where.File).extension() == ".py";
  }
  bool mayBeOffset(uint32_t Object) override {
    const gpubounds::Object &O = K.Described->Objects[Object];
    return O.MayBeOffset ||
           std::any_of(O.Rivals.begin(), O.Rivals.end(), [&](uint32_t Field) {
             return uint64_t(Work.Launch.Fields[Field]) >> O.RivalBits;
           });
  }
  const abi::PointerOrigin *originOf(uint32_t Object) override {
    for (const abi::PointerOrigin &Origin : Work.Origins)
      if (Origin.Key == Object &&
          uintptr_t(Origin.Pointer) == Work.Launch.Buffers[Object].Pointer)
        return &Origin;
    return nullptr;
  }

private:
  const LoadedKernel &K;
  ContractMemo &Memo;
  Workspace &Work;
};

/// Most say only that nothing is known.
bool isTelling(const abi::PointerOrigin &Origin) {
  return Origin.Base != Origin.Pointer || Origin.IsBaseNew || Origin.PartEnd;
}

} // namespace

void LaunchStages::readOrigins(const LoadedKernel &Loaded,
                               const abi::ArgumentOrigins *List,
                               Workspace &Work) {
  Work.Origins.clear();
  for (const abi::ArgumentOrigins *Of = List; Of && Of->Key; ++Of)
    if (Of->Key <= Loaded.PointersIn.size())
      for (auto [Offset, Object] : Loaded.PointersIn[Of->Key - 1])
        if (const abi::PointerOrigin *Origin = Of->Table.find(Offset);
            Origin && isTelling(*Origin))
          Work.Origins.emplace_back(*Origin).Key = Object;
}

void LaunchStages::addViews(const LoadedKernel &Loaded, void **Arguments,
                            const std::vector<View> &Views, Workspace &Work) {
  const Kernel &K = *Loaded.Described;
  for (auto [Start, Bytes] : Views)
    for (uint32_t I : Loaded.Buffers)
      if (K.Fields[K.Objects[I].Field].read(Arguments) == Start) {
        const auto *Pointer = reinterpret_cast<const void *>(Start);
        Work.Origins.push_back({I, Pointer, Pointer, 0, Start, Start + Bytes});
      }
}

void LaunchStages::readArguments(const LoadedKernel &Loaded, void **Arguments,
                                 LaunchFacts &Launch) {
  const Kernel &K = *Loaded.Described;
  Launch.Fields.resize(K.Fields.size());
  for (size_t I = 0; I < K.Fields.size(); ++I)
    Launch.Fields[I] = K.Fields[I].read(Arguments);
  if (Launch.Buffers.size() < K.Objects.size())
    Launch.Buffers.resize(K.Objects.size());
  for (uint32_t I : Loaded.Buffers)
    Launch.Buffers[I].Pointer = Launch.Fields[K.Objects[I].Field];
}

bool LaunchStages::isProvedOnTensors(const Context &In,
                                     const LoadedKernel &Loaded,
                                     ContractMemo &Memo,
                                     Workspace &Work) const {
  return Memory.regions().hasBusyPool() && Work.Origins.empty() &&
         !Loaded.UsesHeap && Loaded.IfContractHolds == Variant::Original &&
         Memory.regions().boundByBusyPool(Work.Launch.Buffers, Loaded.Buffers,
                                          In.Device.Ordinal) &&
         DescribedUses(Loaded, Memo, Work).variant() == Variant::Original;
}

void LaunchStages::resolve(const Context &In, const LoadedKernel &Loaded,
                           ContractMemo &Memo, Workspace &Work) const {
  const Kernel &K = *Loaded.Described;
  LaunchFacts &Launch = Work.Launch;
  if (Loaded.Otherwise == Variant::Original) {
    Work.Bounds = {};
    return;
  }
  LiveMemory Live(Cuda, Memory, In.Device, &Work.Recent,
                  Launch.Graph ? &K : nullptr);
  DescribedUses Uses(Loaded, Memo, Work);
  resolveBounds(Launch.Buffers, Loaded.Buffers, Live, Uses, Work.Bounds);
  for (uint32_t I : Loaded.Buffers)
    Launches.noteRule(Launch.Buffers[I].By);
  for (const auto &[Object, Other] : Work.Bounds.Alternatives)
    Launches.noteRule(Other.By);
}

void LaunchStages::noteCapture(const Context &In, const Identity &Launched,
                               const LaunchRequest &Request, const Place &Where,
                               const Workspace &Work) const {
  Captures::Note Facts{Where, Memory.now()};
  if (Launched.Facts) {
    std::vector<uint64_t> Words(Launched.Facts->numBytes() / sizeof(uint64_t) +
                                1);
    Launched.Facts->pack(Request, reinterpret_cast<char *>(Words.data()));
    for (uint64_t Word : Words)
      if (Word >> 32)
        Memory.regions().noteReplayed(Word);
  }
  if (const LoadedKernel *Loaded = Launched.Loaded) {
    const Kernel &K = *(Facts.Of = Loaded->Described);
    Facts.Fields = Captures::fieldsOf(K, Request.Arguments);
    Facts.Pointers = Work.Origins;
    if (LiveMemory Live(Cuda, Memory, In.Device, nullptr, &K);
        Live.hasRegions())
      for (uint32_t I : Loaded->Buffers)
        Live.noteCapture(Facts.Fields[K.Objects[I].Field]);
  }
  Captured.add(Cuda.lastCaptured(static_cast<CUstream>(Request.Config.Stream)),
               std::move(Facts));
}

} // namespace gpubounds
