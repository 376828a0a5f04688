#include "Runtime/Launch/Stages.h"

namespace gpubounds {
namespace {

class DescribedUses final : public PointerUses {
public:
  DescribedUses(const LoadedKernel &K, const abi::PointerOrigin *Origins,
                ContractMemo &Memo, Workspace &Work)
      : K(K), Origins(Origins), Memo(Memo), Work(Work) {}

  Variant variant() override {
    return !misalignedIn(Work.Launch, K.Buffers) &&
                   Memo.holds(Work.Launch, Work.Values)
               ? K.IfContractHolds
               : K.Otherwise;
  }
  uint32_t strideOf(uint32_t Object) override {
    return K.Described->Objects[Object].Stride;
  }
  std::pair<uint64_t, uint64_t> touchedAhead(uint32_t Object) override {
    return gpubounds::touchedAhead(Object, Work.Launch, Work.Values);
  }
  const abi::PointerOrigin *originOf(uint32_t Object) override {
    const Field &F = K.Described->Fields[K.Described->Objects[Object].Field];
    for (const abi::PointerOrigin *O = Origins; O && O->Key; ++O)
      if (O->Key == F.Param + 1 &&
          uintptr_t(O->Pointer) == Work.Launch.Buffers[Object].Pointer)
        return O;
    return nullptr;
  }

private:
  const LoadedKernel &K;
  const abi::PointerOrigin *Origins;
  ContractMemo &Memo;
  Workspace &Work;
};

} // namespace

void LaunchStages::resolve(const Context &In, const LoadedKernel &Loaded,
                           void **Arguments, const abi::PointerOrigin *Origins,
                           ContractMemo &Memo, Workspace &Work) const {
  const Kernel &K = *Loaded.Described;
  LaunchFacts &Launch = Work.Launch;
  if (Loaded.Otherwise == Variant::Original) {
    Work.Bounds = {};
    return;
  }
  Launch.Fields.resize(K.Fields.size());
  for (size_t I = 0; I < K.Fields.size(); ++I)
    Launch.Fields[I] = K.Fields[I].read(Arguments);
  if (Launch.Buffers.size() < K.Objects.size())
    Launch.Buffers.resize(K.Objects.size());
  for (uint32_t I : Loaded.Buffers)
    Launch.Buffers[I].Pointer = Launch.Fields[K.Objects[I].Field];
  LiveMemory Live(Cuda, Memory, In.Device, &Work.Recent,
                  Launch.Graph ? &K : nullptr);
  DescribedUses Uses(Loaded, Origins, Memo, Work);
  resolveBounds(Launch.Buffers, Loaded.Buffers, Live, Uses, Work.Bounds);
  for (uint32_t I : Loaded.Buffers)
    Launches.noteRule(Launch.Buffers[I].By);
  for (const auto &[Object, Other] : Work.Bounds.Alternatives)
    Launches.noteRule(Other.By);
}

void LaunchStages::noteCapture(const Context &In, const LoadedKernel &Loaded,
                               void **Arguments) const {
  const Kernel &K = *Loaded.Described;
  if (LiveMemory Live(Cuda, Memory, In.Device, nullptr, &K); Live.hasRegions())
    for (uint32_t I : Loaded.Buffers)
      Live.noteCapture(K.Fields[K.Objects[I].Field].read(Arguments));
}

} // namespace gpubounds
