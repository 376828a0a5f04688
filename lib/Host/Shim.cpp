// Linked into every instrumented object. It loads the one runtime, and stands
// between the program and its own copy of cudart, which may be a static one.
#include "Contract/Abi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

using namespace gpubounds::abi;

extern "C" int cudaGetLastError();

// Shared by all objects, so that inline functions may come from any of them.
inline thread_local CallChain __gpubounds_call_chain_v1;
inline bool __gpubounds_has_complained;

namespace {

const Runtime *Loaded;
void *Module;
U32 CallSiteBase;

CallChain *chain() { return &__gpubounds_call_chain_v1; }

void *openRuntime(const char *BuiltWith) {
  constexpr const char *Name = "libgpubounds-runtime.so";
  constexpr int Flags = RTLD_NOW | RTLD_NODELETE;
  if (void *Already = dlopen(Name, Flags | RTLD_NOLOAD))
    return Already;
  if (const char *Chosen = secure_getenv("GPUBOUNDS_RUNTIME"))
    return dlopen(Chosen, Flags);
  void *Library = dlopen(BuiltWith, Flags);
  return Library ? Library : dlopen(Name, Flags);
}

template <class Original> int launch(Launch Request, Original LaunchOriginal) {
  return Loaded && Loaded->LaunchVariant(Module, &Request, chain())
             ? 0
             : LaunchOriginal();
}

template <class Allocator>
int allocate(void **Pointer, U64 Bytes, Allocator Allocate) {
  if (!Loaded)
    return Allocate(Bytes);
  constexpr int OutOfMemory = 2;
  U64 Padded = Loaded->PaddedSize(Bytes);
  int Status = Allocate(Padded);
  if (Status == OutOfMemory && Padded != Bytes) {
    cudaGetLastError();
    Status = Allocate(Bytes);
  }
  if (Status == 0)
    Loaded->Allocated(*Pointer, Bytes, chain());
  return Status;
}

int noteAllocation(int Status, void **Pointer, U64 Bytes) {
  if (Loaded && Status == 0)
    Loaded->Allocated(*Pointer, Bytes, chain());
  return Status;
}

void noteFree(void *Pointer) {
  if (Loaded)
    Loaded->Freeing(Pointer, chain());
}

int noteAttribute(int Status) {
  if (Loaded)
    Loaded->AttributesChanged();
  return Status;
}

} // namespace

extern "C" {

void __gpubounds_add_module(const ModuleRecord *Record,
                            const char *RuntimePath) {
  void *Library = openRuntime(RuntimePath);
  auto Get = reinterpret_cast<GetRuntime>(
      Library ? dlsym(Library, GetRuntimeSymbol) : nullptr);
  const char *Problem = dlerror();
  Loaded = Get ? Get(Version) : nullptr;
  if (Loaded)
    Module = Loaded->AddModule(Record, &CallSiteBase);
  else if (!__atomic_exchange_n(&__gpubounds_has_complained, true,
                                __ATOMIC_RELAXED))
    dprintf(2,
            "gpubounds: warning: kernels run unchecked, as the runtime cannot "
            "be used (%s). Set GPUBOUNDS_RUNTIME to the path of "
            "libgpubounds-runtime.so, which was %s at build time\n",
            Get || !Problem ? "it is older than this program" : Problem,
            RuntimePath);
}

void __gpubounds_remove_module() {
  if (Loaded)
    Loaded->RemoveModule(Module);
}

U32 __gpubounds_call_depth() { return chain()->Depth; }

void __gpubounds_enter_call(U32 Depth, U32 Site) {
  chain()->Sites[Depth % CallChain::Capacity] = CallSiteBase + Site;
  chain()->Depth = Depth + 1;
}

void __gpubounds_leave_call(U32 Depth) { chain()->Depth = Depth; }

void __gpubounds_after_call(int Status) {
  if (Loaded)
    Loaded->AfterCall(Status, chain());
}

// The pass replaces each call of cudaX by one of __gpubounds_cudaX.
#define WRAP(Name, ...)                                                        \
  int Name(__VA_ARGS__);                                                       \
  int __gpubounds_##Name(__VA_ARGS__)

#define WRAP_LAUNCH(Name, IsCooperative, IsPerThread)                          \
  WRAP(Name, const void *Function, Dim3 Grid, Dim3 Block, void **Arguments,    \
       U64 Shared, void *Stream) {                                             \
    return launch({Function,                                                   \
                   Arguments,                                                  \
                   {Grid, Block, Shared, Stream},                              \
                   IsCooperative,                                              \
                   IsPerThread},                                               \
                  [&] {                                                        \
                    return Name(Function, Grid, Block, Arguments, Shared,      \
                                Stream);                                       \
                  });                                                          \
  }

#define WRAP_STREAM_CALLS(Suffix, IsPerThread)                                 \
  WRAP_LAUNCH(cudaLaunchKernel##Suffix, false, IsPerThread)                    \
  WRAP_LAUNCH(cudaLaunchCooperativeKernel##Suffix, true, IsPerThread)          \
  WRAP(cudaLaunchKernelExC##Suffix, const LaunchConfig *Config,                \
       const void *Function, void **Arguments) {                               \
    auto Original = [&] {                                                      \
      return cudaLaunchKernelExC##Suffix(Config, Function, Arguments);         \
    };                                                                         \
    return Config ? launch({Function, Arguments, *Config, false, IsPerThread}, \
                           Original)                                           \
                  : Original();                                                \
  }                                                                            \
  WRAP(cudaMallocAsync##Suffix, void **Pointer, U64 Bytes, void *Stream) {     \
    return allocate(Pointer, Bytes, [&](U64 Padded) {                          \
      return cudaMallocAsync##Suffix(Pointer, Padded, Stream);                 \
    });                                                                        \
  }                                                                            \
  WRAP(cudaFreeAsync##Suffix, void *Pointer, void *Stream) {                   \
    noteFree(Pointer);                                                         \
    return cudaFreeAsync##Suffix(Pointer, Stream);                             \
  }

WRAP_STREAM_CALLS(, false)
WRAP_STREAM_CALLS(_ptsz, true)

WRAP(cudaMalloc, void **Pointer, U64 Bytes) {
  return allocate(Pointer, Bytes,
                  [&](U64 Padded) { return cudaMalloc(Pointer, Padded); });
}
WRAP(cudaMallocManaged, void **Pointer, U64 Bytes, U32 Flags) {
  return noteAllocation(cudaMallocManaged(Pointer, Bytes, Flags), Pointer,
                        Bytes);
}
WRAP(cudaMallocHost, void **Pointer, U64 Bytes) {
  return noteAllocation(cudaMallocHost(Pointer, Bytes), Pointer, Bytes);
}
WRAP(cudaHostAlloc, void **Pointer, U64 Bytes, U32 Flags) {
  return noteAllocation(cudaHostAlloc(Pointer, Bytes, Flags), Pointer, Bytes);
}
WRAP(cudaMallocPitch, void **Pointer, U64 *Pitch, U64 Width, U64 Height) {
  int Status = cudaMallocPitch(Pointer, Pitch, Width, Height);
  return Status ? Status : noteAllocation(0, Pointer, *Pitch * Height);
}
WRAP(cudaFree, void *Pointer) {
  noteFree(Pointer);
  return cudaFree(Pointer);
}
WRAP(cudaFreeHost, void *Pointer) {
  noteFree(Pointer);
  return cudaFreeHost(Pointer);
}
WRAP(cudaDeviceReset, void) {
  if (Loaded)
    Loaded->BeforeReset();
  return cudaDeviceReset();
}
WRAP(cudaFuncSetAttribute, const void *Function, int Attribute, int Value) {
  return noteAttribute(cudaFuncSetAttribute(Function, Attribute, Value));
}

} // extern "C"
