#include "Runtime/Launch/Stages.h"
#include "Runtime/Report/Output.h"

#include <cstdlib>
#include <dlfcn.h>

// cxxabi.h would clash with our own namespace abi.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" char *__cxa_demangle(const char *, char *, size_t *, int *);

namespace gpubounds {

std::optional<uint64_t>
LaunchStages::contextFor(const KernelName &Given) const {
  unsigned long long Id = 0;
  CUresult Status = Cuda.cuCtxGetId(nullptr, &Id);
  if (Status == CUDA_ERROR_INVALID_CONTEXT ||
      Status == CUDA_ERROR_NOT_INITIALIZED ||
      Status == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    // cudart gives a thread its context on the thread's first call.
    const char *Name;
    void *Anchor;
    if (const Module *Owner = Code.owner(Given.Handle, Given.Caller))
      Owner->Record.GetFunction(&Anchor, Owner->Record.Anchor);
    else if (Given.Handle && Given.Library && Given.Library->GetName)
      Given.Library->GetName(&Name, Given.Handle);
    Status = Cuda.cuCtxGetId(nullptr, &Id);
  }
  return Status == CUDA_SUCCESS ? std::optional(Id) : std::nullopt;
}

/// cudart may take a template's stub for the copy in a file without the plugin.
/// The anchor leads to the owner's.
static CUfunction ownFunction(const Driver &Cuda, const Module &Owner,
                              const char *Symbol) {
  void *Anchor = nullptr;
  CUmodule Home = nullptr;
  CUfunction Function = nullptr;
  // If this fails, so does the program's own launch, which then says why.
  if (Owner.Record.GetFunction(&Anchor, Owner.Record.Anchor) == 0 &&
      Cuda.cuFuncGetModule(&Home, static_cast<CUfunction>(Anchor)) ==
          CUDA_SUCCESS)
    Cuda.cuModuleGetFunction(&Function, Home, Symbol);
  return Function;
}

static CUfunction functionOf(const Driver &Cuda, const KernelName &Given,
                             const char *&Symbol, void *&FromLibrary) {
  void *Handle = const_cast<void *>(Given.Handle);
  // cudart takes a CUkernel too. It is asked only what cannot fail unless the
  // launch does, since the program would see the error.
  if (const abi::Cudart *Library = Given.Library; Handle && Library) {
    Dl_info Ignored;
    if (!Library->GetName || Library->GetName(&Symbol, Handle) != 0 ||
        (dladdr(Handle, &Ignored) &&
         Library->GetFunction(&Handle, Given.Handle) != 0))
      return nullptr;
  }
  auto *Function = static_cast<CUfunction>(Handle);
  if (CUmodule Home = nullptr;
      !Handle ||
      (Cuda.cuFuncGetModule(&Home, Function) != CUDA_SUCCESS &&
       Cuda.cuKernelGetFunction(&Function, static_cast<CUkernel>(Handle)) !=
           CUDA_SUCCESS))
    return nullptr;
  if (Function != Handle && Cuda.KernelLibrary)
    Cuda.KernelLibrary(&FromLibrary, static_cast<CUkernel>(Handle));
  if (Cuda.FunctionName)
    Cuda.FunctionName(&Symbol, Function);
  return Function;
}

std::string demangled(const char *Symbol) {
  bool IsMangled = std::string_view(Symbol).substr(0, 2) == "_Z";
  std::unique_ptr<char, decltype(&std::free)> Plain(
      IsMangled ? __cxa_demangle(Symbol, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return Plain ? Plain.get() : Symbol;
}

Identity LaunchStages::identify(Context &In, const KernelName &Given,
                                bool IsLaunched) const {
  RelaxedCapture Relaxed(Cuda);
  const Module *Owner = Code.owner(Given.Handle, Given.Caller);
  const char *Symbol = Owner ? Owner->Symbols.at(Given.Handle) : nullptr;
  void *Library = nullptr;
  Identity Found{Owner ? ownFunction(Cuda, *Owner, Symbol)
                       : functionOf(Cuda, Given, Symbol, Library)};
  Found.IsRegistered = Owner;
  if (CUmodule Home = nullptr;
      Found.Function && Symbol &&
      Cuda.cuFuncGetModule(&Home, Found.Function) == CUDA_SUCCESS) {
    if (Memory.SeesAll)
      Found.Facts = &Latest.factsOf(Found.Function, Symbol);
    Found.Loaded = In.kernel(Home, Symbol, Owner, Code);
    if (!Found.Loaded && !Owner) {
      Lifted.noteModuleOf(Library, In.OwnerId, Home);
      auto [Companion, IsWatched, IsProvisional] =
          Lifted.of(In.OwnerId, Home, Found.Function, Symbol, IsLaunched);
      Found.IsAdopted = IsWatched, Found.IsProvisional = IsProvisional;
      if (Companion)
        Found.Loaded = In.kernel(Companion, Symbol, nullptr, Code);
    }
    if (Found.Loaded)
      Found.Loaded->OriginalHome = Home;
  }
  if (Owner && Found.Function && !Found.Loaded &&
      !Code.imagesOf(*Owner).empty())
    Code.warnOnce(
        "the driver loaded code for which there is no descriptor. Add "
        "this GPU's --cuda-gpu-arch to the build");
  if (Found.Function && !Symbol)
    Code.warnOnce(OldDriver);
  Found.Name = Found.Loaded ? Found.Loaded->Described->Name
               : Symbol     ? demangled(Symbol)
                            : "the kernel at " + hex(uintptr_t(Given.Handle));
  return Found;
}

bool LaunchStages::isCudartsChoice(const Identity &Found,
                                   const KernelName &Given) const {
  RelaxedCapture Relaxed(Cuda);
  void *Chosen = nullptr;
  return Found.IsRegistered && Given.Library &&
         Given.Library->GetFunction(&Chosen, Given.Handle) == 0 &&
         Chosen == Found.Function;
}

/// Points \p Arguments into the buffer that \p Extra names. False if it has
/// none.
static bool unpack(const Kernel &K, void **Extra,
                   std::vector<void *> &Arguments) {
  std::string_view Packed = packedArguments(Extra);
  Arguments.clear();
  for (size_t I = 0; I < K.ParamBytes.size(); ++I)
    if (size_t(K.ParamOffsets[I]) + K.ParamBytes[I] <= Packed.size())
      Arguments.push_back(const_cast<char *>(&Packed[K.ParamOffsets[I]]));
  return Arguments.size() == K.ParamBytes.size();
}

bool LaunchStages::findArguments(const Kernel &K, LaunchRequest &Request,
                                 std::vector<void *> &Unpacked) {
  if (Request.Extra && Request.Arguments)
    return false;
  if (Request.Extra && unpack(K, Request.Extra, Unpacked))
    Request.Arguments = Unpacked.data();
  return Request.Arguments || K.ParamBytes.empty();
}

} // namespace gpubounds
