// How a context finds the modules and kernels that it has loaded.
#include "Runtime/Launch/Contexts.h"

#include <algorithm>

namespace gpubounds {

static bool usesHeap(const Kernel &K) {
  return K.has(AccessKind::Allocate) || K.has(AccessKind::Free);
}

static Loss uncoveredIn(const Kernel &K) {
  size_t Unchecked = K.count(Verdict::Unchecked);
  return K.LacksVariants              ? Loss::NotBuilt
         : !Unchecked                 ? Loss::None
         : Unchecked < K.Sites.size() ? Loss::Partly
         : K.IsOptedOut               ? Loss::OptedOut
                                      : Loss::Unsupported;
}

/// Which functions it calls is not known, so it may be any.
static void noteNeeds(LoadedKernel &Loaded, Modules &All) {
  const Kernel &K = *Loaded.Described;
  Loaded.UsesHeap = usesHeap(K);
  Loaded.UsesTable = K.has(ObjectKind::Loaded);
  Loaded.MayWait = K.MayWait;
  if (K.checks(AccessKind::Call))
    for (const Image *Code : All.images())
      for (const Kernel &Function : Code->Described.Functions) {
        Loaded.UsesHeap |= usesHeap(Function);
        Loaded.UsesTable |= Function.has(ObjectKind::Loaded);
        Loaded.MayWait |= Function.MayWait;
        Loaded.MayRecurse |= Function.checks(AccessKind::Call);
      }
  Loaded.UsesTable |= Loaded.UsesHeap;
}

static void noteBuffers(LoadedKernel &Loaded) {
  const Kernel &K = *Loaded.Described;
  Loaded.PointersIn.resize(K.ParamBytes.size());
  for (uint32_t I = 0; I < K.Objects.size(); ++I)
    if (const Object &O = K.Objects[I]; O.Kind == ObjectKind::Buffer) {
      const Field &F = K.Fields[O.Field];
      Loaded.Buffers.push_back(I);
      Loaded.PointersIn[F.Param].emplace_back(F.Offset, I);
    }
}

static LoadedKernel *kernelIn(LoadedModule &In, std::string_view Symbol,
                              Modules &All) {
  const Kernel &K = *In.Code->BySymbol.at(Symbol);
  auto [It, IsNew] = In.Kernels.try_emplace(&K);
  LoadedKernel &New = It->second;
  if (IsNew) {
    New.Described = &K;
    New.In = &In;
    New.IfContractHolds = K.variantFor(true);
    New.Otherwise = K.variantFor(false);
    New.Uncovered = uncoveredIn(K);
    noteNeeds(New, All);
    if (K.LaunchesOthers)
      All.noteOnce("what " + K.Name + " launches from the GPU runs unchecked");
    noteBuffers(New);
  }
  return &New;
}

/// 0 if \p Home has none of \p Code.
CUdeviceptr Context::countersOf(const Image &Code, CUmodule Home) const {
  CUdeviceptr Counters = 0;
  Cuda.cuModuleGetGlobal(&Counters, nullptr, Home,
                         countersSymbol(Code.Id).c_str());
  return Counters;
}

/// Reads it from the GPU. Null if the module was built without gpubounds.
const Image *Context::ownImageOf(CUmodule Home, Modules &All) {
  CUdeviceptr At = 0;
  size_t Bytes = 0;
  uint64_t Id = 0;
  if (Cuda.cuModuleGetGlobal(&At, nullptr, Home, IdSymbol) != CUDA_SUCCESS ||
      !download(&Id, At, sizeof Id))
    return nullptr;
  if (const Image *Known = All.image(Id))
    return Known;
  if (Cuda.cuModuleGetGlobal(&At, &Bytes, Home, descriptorSymbol(Id).c_str()) !=
      CUDA_SUCCESS)
    return nullptr;
  std::string Encoded(Bytes, '\0');
  return download(Encoded.data(), At, Bytes) ? All.image(Id, Encoded) : nullptr;
}

/// It has no code if none describes \p Symbol.
LoadedModule Context::examine(CUmodule Home, std::string_view Symbol,
                              const Module *Owner, Modules &All) {
  LoadedModule WithoutVariants;
  for (const Module *Host : Owner ? std::vector{Owner} : All.withSymbol(Symbol))
    for (const Image *Code : All.imagesOf(*Host)) {
      if (!Code->BySymbol.count(Symbol))
        continue;
      // The driver chose an architecture. Only its symbols are there.
      if (CUdeviceptr Counters = countersOf(*Code, Home))
        return {Home, Code, Counters, Host->Serial};
      const std::vector<Kernel> &Own = Code->Described.Kernels;
      if (std::all_of(Own.begin(), Own.end(), [](const Kernel &K) {
            return K.variantFor(false) == Variant::Original;
          }))
        WithoutVariants = {Home, Code, 0, Host->Serial};
    }
  if (const Image *Code = Owner ? nullptr : ownImageOf(Home, All);
      Code && Code->BySymbol.count(Symbol))
    if (CUdeviceptr Counters = countersOf(*Code, Home))
      return {Home, Code, Counters};
  // The device linker drops the counters of a module that has no variants.
  if (CUfunction Anchor = nullptr;
      WithoutVariants.Code &&
      Cuda.cuModuleGetFunction(&Anchor, Home, AnchorSymbol) == CUDA_SUCCESS)
    return WithoutVariants;
  return {};
}

LoadedKernel *Context::kernel(CUmodule Home, std::string_view Symbol,
                              const Module *Owner, Modules &All) {
  auto Known = [&]() -> LoadedKernel * {
    // A module may have been unloaded unseen, and its handle used again.
    for (LoadedModule &In : Loaded)
      if (In.Handle == Home && In.Code->BySymbol.count(Symbol) &&
          countersOf(*In.Code, Home) == In.Counters)
        return kernelIn(In, Symbol, All);
    return nullptr;
  };
  std::unique_lock Locked(Lock);
  if (LoadedKernel *K = Known())
    return K;
  // Loading may wait for the GPU, and a report must not wait for that.
  Locked.unlock();
  LoadedModule Found = examine(Home, Symbol, Owner, All);
  if (!Found.Code)
    return nullptr;
  Locked.lock();
  LoadedKernel *K = Known();
  return K ? K : kernelIn(Loaded.emplace_front(std::move(Found)), Symbol, All);
}

void Context::forget(uint64_t Serial) {
  std::lock_guard Locked(Lock);
  Loaded.remove_if([&](const LoadedModule &In) { return In.Host == Serial; });
}

static std::optional<Context::Counted>
findCounter(const Image &Code, CUdeviceptr Counters, CUdeviceptr Counter) {
  uint64_t Number = (Counter - Counters) / sizeof(uint64_t);
  if (Number < Code.NumCounters)
    for (const std::vector<Kernel> *List :
         {&Code.Described.Kernels, &Code.Described.Functions})
      for (const Kernel &K : *List)
        if (Number - K.FirstCounter < K.numCounters())
          return Context::Counted{&K, Number - K.FirstCounter};
  return std::nullopt;
}

std::optional<Context::Counted>
Context::ownerOf(CUdeviceptr Counter, const Kernel *Launched, Modules &All) {
  std::lock_guard Locked(Lock);
  // A module that was unloaded may have had the same addresses.
  auto HasLaunched = [&](const LoadedModule &In) {
    auto It = In.Code->BySymbol.find(Launched->Symbol);
    return It != In.Code->BySymbol.end() && It->second == Launched;
  };
  for (const LoadedModule &In : Loaded)
    if (In.Counters && (!Launched || HasLaunched(In)))
      if (auto Found = findCounter(*In.Code, In.Counters, Counter))
        return Found;
  // The device linker may have added the functions of other files.
  for (const Image *Code : All.images())
    for (const LoadedModule &In : Loaded)
      if (CUdeviceptr Counters = In.Host && !Code->Described.Functions.empty()
                                     ? countersOf(*Code, In.Handle)
                                     : 0)
        if (auto Found = findCounter(*Code, Counters, Counter))
          return Found;
  return std::nullopt;
}

} // namespace gpubounds
