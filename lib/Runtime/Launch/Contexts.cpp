#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <sys/mman.h>

namespace gpubounds {

Context &Contexts::get(CUcontext Handle, uint64_t Id) {
  std::lock_guard Guard(Lock);
  for (Context *C = first(); C; C = C->Next)
    if (C->Id == Id && !C->WasReset)
      return *C;
  First.store(new Context(Cuda, Handle, Id, first()),
              std::memory_order_release);
  return *first();
}

LoadedModule Context::load(const Module &M, Modules &All) const {
  LoadedModule Result;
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
  const LoadedModule &In = BySerial[M.Serial];
  if (!In.Code)
    return nullptr;
  auto Found = In.Code->BySymbol.find(M.Symbols.at(Function));
  if (Found == In.Code->BySymbol.end())
    return nullptr;
  auto [It, IsNew] = Kernels.try_emplace({M.Serial, Function});
  LoadedKernel &New = It->second;
  if (IsNew) {
    const Kernel &K = *Found->second;
    New.Described = &K;
    New.In = &In;
    New.IfContractHolds = K.variantFor(true);
    New.Otherwise = K.variantFor(false);
    for (uint32_t I = 0; I < K.Objects.size(); ++I)
      if (K.Objects[I].Kind == ObjectKind::Buffer)
        New.Buffers.push_back(I);
  }
  return &New;
}

void Context::forget(const Module &M) {
  std::lock_guard Guard(Lock);
  Kernels.erase(Kernels.lower_bound({M.Serial, nullptr}),
                Kernels.lower_bound({M.Serial + 1, nullptr}));
  BySerial.erase(M.Serial);
}

CUdeviceptr Context::mapLog() {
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

std::optional<Context::CountedSite> Context::siteOf(CUdeviceptr Counter) {
  std::lock_guard Guard(Lock);
  for (const auto &[Serial, In] : BySerial) {
    uint64_t Number = (Counter - In.Counters) / sizeof(uint64_t);
    if (!In.Code || Number >= In.Code->NumSites)
      continue;
    for (const Kernel &K : In.Code->Described.Kernels) {
      if (Number < K.Sites.size())
        return CountedSite{&K, &K.Sites[Number]};
      Number -= K.Sites.size();
    }
  }
  return std::nullopt;
}

} // namespace gpubounds
