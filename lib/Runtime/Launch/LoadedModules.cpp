// How a context finds the modules and kernels that it has loaded.
#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/Output.h"

#include <algorithm>

namespace gpubounds {

static bool usesHeap(const Kernel &K) {
  return std::any_of(K.Sites.begin(), K.Sites.end(), [](const Site &S) {
    return S.Kind == AccessKind::Allocate || S.Kind == AccessKind::Free;
  });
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

LoadedModule Context::load(const Module &M, Modules &All) const {
  LoadedModule Result{M.Serial};
  void *Anchor = nullptr;
  // If this fails, so does the program's own launch, which then says why.
  if (M.Record.GetFunction(&Anchor, M.Record.Anchor) != 0 ||
      Cuda.cuFuncGetModule(&Result.Handle, static_cast<CUfunction>(Anchor)) !=
          CUDA_SUCCESS)
    return {};
  // The driver chose an architecture. Only its symbols are there.
  std::vector<const Image *> Images = All.imagesOf(M);
  for (const Image *Candidate : Images)
    if (Cuda.cuModuleGetGlobal(&Result.Counters, nullptr, Result.Handle,
                               countersSymbol(Candidate->Id).c_str()) ==
        CUDA_SUCCESS) {
      Result.Code = Candidate;
      return Result;
    }
  // The device linker drops the counters of a module that has no variants.
  for (const Image *Candidate : Images)
    if (std::all_of(Candidate->Described.Kernels.begin(),
                    Candidate->Described.Kernels.end(), [](const Kernel &K) {
                      return K.variantFor(false) == Variant::Original;
                    }))
      Result.Code = Candidate;
  if (!Result.Code && !Images.empty())
    warn(
        "some kernels run unchecked: the driver loaded code for which there is "
        "no descriptor. Add this GPU's --cuda-gpu-arch to the build");
  return Result;
}

LoadedKernel *Context::kernel(const Module &M, const void *Function,
                              Modules &All) {
  std::unique_lock Locked(Lock);
  if (!BySerial.count(M.Serial)) {
    // Loading may wait for the GPU, and a report must not wait for that.
    Locked.unlock();
    RelaxedCapture Relaxed(Cuda);
    LoadedModule Loaded = load(M, All);
    if (!Loaded.Handle)
      return nullptr;
    Locked.lock();
    BySerial.try_emplace(M.Serial, Loaded);
  }
  return kernelIn(BySerial[M.Serial], M.Symbols.at(Function), All);
}

LoadedKernel *Context::kernelIn(const LoadedModule &In, std::string_view Symbol,
                                Modules &All) {
  if (!In.Code)
    return nullptr;
  auto Found = In.Code->BySymbol.find(Symbol);
  if (Found == In.Code->BySymbol.end())
    return nullptr;
  auto [It, IsNew] = Kernels.try_emplace({In.Serial, Found->second});
  LoadedKernel &New = It->second;
  if (IsNew) {
    const Kernel &K = *Found->second;
    New.Described = &K;
    New.In = &In;
    New.IfContractHolds = K.variantFor(true);
    New.Otherwise = K.variantFor(false);
    New.Uncovered = uncoveredIn(K);
    noteNeeds(New, All);
    for (uint32_t I = 0; I < K.Objects.size(); ++I)
      if (K.Objects[I].Kind == ObjectKind::Buffer)
        New.Buffers.push_back(I);
  }
  return &New;
}

/// A launch takes a CUkernel as well.
CUfunction Context::functionOf(void *Handle) const {
  auto *Function = static_cast<CUfunction>(Handle);
  CUmodule Ignored;
  if (!Handle || Cuda.cuFuncGetModule(&Ignored, Function) == CUDA_SUCCESS)
    return Function;
  return Cuda.cuKernelGetFunction(&Function, static_cast<CUkernel>(Handle)) ==
                 CUDA_SUCCESS
             ? Function
             : nullptr;
}

/// It has no code if it was built without gpubounds.
LoadedModule Context::examine(CUmodule Handle, Modules &All) {
  CUdeviceptr At = 0;
  size_t Bytes = 0;
  uint64_t Id = 0;
  if (Cuda.cuModuleGetGlobal(&At, nullptr, Handle, IdSymbol) != CUDA_SUCCESS ||
      !download(&Id, At, sizeof Id))
    return {};
  LoadedModule Result{All.newSerial(), Handle, All.image(Id), 0,
                      /*IsAdopted=*/true};
  if (!Result.Code &&
      Cuda.cuModuleGetGlobal(&At, &Bytes, Handle,
                             descriptorSymbol(Id).c_str()) == CUDA_SUCCESS)
    if (std::string Encoded(Bytes, '\0'); download(Encoded.data(), At, Bytes))
      Result.Code = All.image(Id, Encoded);
  Cuda.cuModuleGetGlobal(&Result.Counters, nullptr, Handle,
                         countersSymbol(Id).c_str());
  return Result;
}

LoadedKernel *Context::adopt(void *Handle, Modules &All) {
  RelaxedCapture Relaxed(Cuda);
  CUfunction Function = functionOf(Handle);
  CUmodule Home = nullptr;
  const char *Symbol = nullptr;
  if (!Function || !Cuda.FunctionName ||
      Cuda.FunctionName(&Symbol, Function) != CUDA_SUCCESS ||
      Cuda.cuFuncGetModule(&Home, Function) != CUDA_SUCCESS)
    return nullptr;
  auto Known = [&]() -> const LoadedModule * {
    for (const auto &[Serial, In] : BySerial)
      if (CUdeviceptr Counters = 0;
          In.Handle == Home && In.IsAdopted &&
          Cuda.cuModuleGetGlobal(&Counters, nullptr, Home,
                                 countersSymbol(In.Code->Id).c_str()) ==
              CUDA_SUCCESS &&
          Counters == In.Counters)
        return &In;
    return nullptr;
  };
  std::unique_lock Locked(Lock);
  if (const LoadedModule *In = Known())
    return kernelIn(*In, Symbol, All);
  Locked.unlock();
  LoadedModule Found = examine(Home, All);
  Locked.lock();
  if (!Found.Code || !Found.Counters)
    return nullptr;
  const LoadedModule *In = Known();
  return kernelIn(In ? *In : BySerial[Found.Serial] = Found, Symbol, All);
}

void Context::forget(uint64_t Serial) {
  std::lock_guard Locked(Lock);
  Kernels.erase(Kernels.lower_bound({Serial, nullptr}),
                Kernels.lower_bound({Serial + 1, nullptr}));
  BySerial.erase(Serial);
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
  for (auto It = BySerial.rbegin(); It != BySerial.rend(); ++It)
    if (const LoadedModule &In = It->second;
        In.Code && (!Launched || HasLaunched(In)))
      if (auto Found = findCounter(*In.Code, In.Counters, Counter))
        return Found;
  // The device linker may have added the functions of other files.
  for (const Image *Code : All.images())
    for (const auto &[Serial, In] : BySerial)
      if (CUdeviceptr Counters = 0;
          !Code->Described.Functions.empty() && !In.IsAdopted &&
          Cuda.cuModuleGetGlobal(&Counters, nullptr, In.Handle,
                                 countersSymbol(Code->Id).c_str()) ==
              CUDA_SUCCESS)
        if (auto Found = findCounter(*Code, Counters, Counter))
          return Found;
  return std::nullopt;
}

} // namespace gpubounds
