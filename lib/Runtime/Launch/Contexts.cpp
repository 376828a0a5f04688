#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <sys/mman.h>

namespace gpubounds {

Context *Contexts::find(uint64_t Id) const {
  Context *C = first();
  while (C && (C->Id != Id || C->WasReset))
    C = C->Next;
  return C;
}

Context *Contexts::current() {
  unsigned long long Id = 0;
  if (Cuda.cuCtxGetId(nullptr, &Id) != CUDA_SUCCESS)
    return nullptr;
  if (Context *Found = find(Id))
    return Found;
  std::lock_guard Guard(Lock);
  if (!find(Id))
    First.store(new Context(Cuda, Id, first()), std::memory_order_release);
  return find(Id);
}

CurrentContext::CurrentContext(const Driver &Cuda, const Context &C)
    : Cuda(Cuda), Relaxed(Cuda) {
  unsigned long long Id = 0;
  IsAlive = !C.WasReset && Cuda.cuCtxGetId(C.Handle, &Id) == CUDA_SUCCESS &&
            Id == C.Id && Cuda.cuCtxPushCurrent(C.Handle) == CUDA_SUCCESS;
}

CurrentContext::~CurrentContext() {
  CUcontext Ignored;
  if (IsAlive)
    Cuda.cuCtxPopCurrent(&Ignored);
}

Context::Context(const Driver &Cuda, uint64_t Id, Context *Next)
    : Id(Id), Next(Next), Cuda(Cuda) {
  int Reaches = 1;
  Cuda.cuCtxGetCurrent(&Handle);
  Cuda.cuCtxGetDevice(&Device.Ordinal);
  Cuda.cuDeviceGetAttribute(
      &Reaches, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, Device.Ordinal);
  Device.ReachesPageableMemory = Reaches;
}

static bool usesHeap(const Kernel &K) {
  return K.checks(AccessKind::Allocate) || K.checks(AccessKind::Free);
}

/// Which functions it calls is not known, so it may be any.
static void noteNeeds(LoadedKernel &Loaded, Modules &All) {
  const Kernel &K = *Loaded.Described;
  Loaded.UsesHeap = usesHeap(K);
  Loaded.UsesTable = K.has(ObjectKind::Loaded);
  if (K.checks(AccessKind::Call))
    for (const Image *Code : All.images())
      for (const Kernel &Function : Code->Described.Functions) {
        Loaded.UsesHeap |= usesHeap(Function);
        Loaded.UsesTable |= Function.has(ObjectKind::Loaded);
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
  std::unique_lock Guard(Lock);
  if (!BySerial.count(M.Serial)) {
    // Loading may wait for the GPU, and a report must not wait for that.
    Guard.unlock();
    RelaxedCapture Relaxed(Cuda);
    LoadedModule Loaded = load(M, All);
    if (!Loaded.Handle)
      return nullptr;
    Guard.lock();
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
  std::unique_lock Guard(Lock);
  if (const LoadedModule *In = Known())
    return kernelIn(*In, Symbol, All);
  Guard.unlock();
  LoadedModule Found = examine(Home, All);
  Guard.lock();
  if (!Found.Code || !Found.Counters)
    return nullptr;
  const LoadedModule *In = Known();
  return kernelIn(In ? *In : BySerial[Found.Serial] = Found, Symbol, All);
}

void Context::forget(uint64_t Serial) {
  std::lock_guard Guard(Lock);
  Kernels.erase(Kernels.lower_bound({Serial, nullptr}),
                Kernels.lower_bound({Serial + 1, nullptr}));
  BySerial.erase(Serial);
}

CUdeviceptr Context::mapLog() {
  if (Log.load(std::memory_order_acquire))
    return LogOnDevice;
  std::call_once(LogOnce, [this] {
    // Memory from cuMemHostAlloc would vanish in a reset that we do not see.
    void *Memory = mmap(nullptr, sizeof(abi::FaultLog), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    RelaxedCapture Relaxed(Cuda);
    CUresult Status =
        Memory == MAP_FAILED
            ? CUDA_ERROR_OUT_OF_MEMORY
            : Cuda.cuMemHostRegister(Memory, sizeof(abi::FaultLog),
                                     CU_MEMHOSTREGISTER_DEVICEMAP);
    if (Status == CUDA_SUCCESS)
      Status = Cuda.cuMemHostGetDevicePointer(&LogOnDevice, Memory, 0);
    if (Status == CUDA_SUCCESS)
      Log.store(static_cast<abi::FaultLog *>(Memory),
                std::memory_order_release);
    else
      warn(std::string("kernels run unchecked, as no memory could be pinned "
                       "for reports: ") +
           Cuda.errorName(Status));
  });
  return LogOnDevice;
}

CUstream Context::stream(size_t Index) {
  std::call_once(StreamsOnce, [this] {
    RelaxedCapture Relaxed(Cuda);
    for (CUstream &Stream : Streams)
      Cuda.cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING);
  });
  return Streams[Index];
}

bool Context::download(void *To, CUdeviceptr From, size_t Bytes) {
  return copyStream() &&
         Cuda.cuMemcpyDtoHAsync(To, From, Bytes, copyStream()) ==
             CUDA_SUCCESS &&
         Cuda.cuStreamSynchronize(copyStream()) == CUDA_SUCCESS;
}

uint64_t Context::readCounter(CUdeviceptr Address) {
  uint64_t Count = 0;
  return download(&Count, Address, sizeof Count) ? Count : 0;
}

void Context::clearCounter(CUdeviceptr Address) {
  uint64_t Zero = 0;
  if (copyStream() && Cuda.cuMemcpyHtoDAsync(Address, &Zero, sizeof Zero,
                                             copyStream()) == CUDA_SUCCESS)
    Cuda.cuStreamSynchronize(copyStream());
}

void Context::clearLog(uint32_t Count) {
  auto *Own = const_cast<abi::FaultLog *>(Log.load());
  std::fill_n(Own->Records, Count, abi::FaultRecord{});
  if (__atomic_compare_exchange_n(&Own->Count, &Count, 0, false,
                                  __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    NumReported = 0;
}

bool Context::growStack(size_t Bytes) {
  std::lock_guard Guard(StackLock);
  RelaxedCapture Relaxed(Cuda);
  size_t Limit = 0;
  if (Cuda.cuCtxGetLimit(&Limit, CU_LIMIT_STACK_SIZE) != CUDA_SUCCESS)
    return false;
  // If it differs, the program has set it since.
  return Limit == GrownStack ||
         (Cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, Limit + Bytes) ==
              CUDA_SUCCESS &&
          Cuda.cuCtxGetLimit(&GrownStack, CU_LIMIT_STACK_SIZE) == CUDA_SUCCESS);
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
  std::lock_guard Guard(Lock);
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
