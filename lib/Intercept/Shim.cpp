// The shim is linked into every instrumented object. It loads the one runtime,
// keeps the chain of calls, and stands between the program and its own copy of
// cudart, which may be a static one.
#include "Intercept/Rows.h"
#include "Intercept/ShimOrigins.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

using namespace gpubounds::abi;

// Shared by all objects, so that inline functions may come from any of them.
inline thread_local CallChain __gpubounds_call_chain_v1;
inline bool __gpubounds_has_complained;

// Stacks in reports leave out the functions whose names start so.
namespace __gpubounds_shim {

/// Null if there is no runtime. Each object has its own, as of Module.
static const Runtime *Loaded;
static void *Module;
static U32 CallSiteBase;

static CallChain *chain() { return &__gpubounds_call_chain_v1; }

static void *openRuntime(const char *BuiltWith) {
  constexpr const char *Name = "libgpubounds-runtime.so";
  constexpr int Flags = RTLD_NOW | RTLD_NODELETE;
  if (void *Already = dlopen(Name, Flags | RTLD_NOLOAD))
    return Already;
  if (const char *Chosen = secure_getenv("GPUBOUNDS_RUNTIME"))
    return dlopen(Chosen, Flags);
  void *Library = dlopen(BuiltWith, Flags);
  return Library ? Library : dlopen(Name, Flags);
}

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
  else if (!Get && !__atomic_exchange_n(&__gpubounds_has_complained, true,
                                        __ATOMIC_RELAXED))
    dprintf(2,
            "gpubounds: warning: kernels run unchecked, as the runtime cannot "
            "be used (%s). Set GPUBOUNDS_RUNTIME to the path of "
            "libgpubounds-runtime.so, which was %s at build time\n",
            Library ? "it is older than this program" : Problem, RuntimePath);
}

void __gpubounds_remove_module() {
  if (Loaded)
    Loaded->RemoveModule(Module);
}

void __gpubounds_add_stub(void **Handle, const void *Function,
                          const char *Symbol, const char *Companions,
                          U64 CompanionBytes) {
  NvccStub Stub{Function, Symbol, Handle, Companions, CompanionBytes};
  if (Loaded)
    Loaded->AddStub(Module, &Stub);
}

U32 __gpubounds_call_depth() { return chain()->Depth; }

void __gpubounds_enter_call(U32 Depth, U32 Site) {
  chain()->Sites[Depth % CallChain::Capacity] = CallSiteBase + Site;
  chain()->Depth = Depth + 1;
}

void __gpubounds_leave_call(U32 Depth) { chain()->Depth = Depth; }

void __gpubounds_after_call(int Status, const char *Name) {
  if (Loaded)
    Loaded->AfterCall(Status, Name, chain());
}

void __gpubounds_region_add(const void *Start, U64 Bytes, const char *Name) {
  if (Loaded)
    Loaded->AddRegion(Start, Bytes, Name, chain());
}

void __gpubounds_region_add_captured(const void *Start, U64 Bytes,
                                     const char *Name) {
  if (Loaded)
    Loaded->AddCapturedRegion(Start, Bytes, Name, chain());
}

void __gpubounds_region_remove(const void *Start) {
  if (Loaded)
    Loaded->RemoveRegion(Start, chain());
}

void __gpubounds_cub_allocated(int Status, void **Pointer, U64 Bytes) {
  if (Status == 0)
    __gpubounds_region_add(*Pointer, Bytes, "block of CachingDeviceAllocator");
}

void __gpubounds_part(PointerOrigin *Own, U64 Bytes) {
  if (Loaded)
    Loaded->CheckPart(Own, Bytes, chain());
  narrow(Own, Bytes);
}

void __gpubounds_view(PointerOrigin *Own, const void *Tensor) {
  if (U64 Bytes = Loaded ? Loaded->BytesOfView(Tensor) : 0)
    narrow(Own, Bytes);
}

int cudaGetFuncBySymbol(void **, const void *);
__attribute__((weak)) int cudaFuncGetName(const char **, const void *);
int cudaGetSymbolAddress(void **, const void *);
int cudaGetLastError();

} // extern "C"

static const Cudart OwnCudart{cudaGetFuncBySymbol, cudaFuncGetName,
                              cudaGetSymbolAddress, cudaGetLastError};

static Handler handlerOf(const char *Name, Handler &Known) {
  Handler Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (!Found && Loaded)
    __atomic_store_n(&Known, Found = Loaded->FindHandler(Name),
                     __ATOMIC_RELAXED);
  return Found;
}

// The pass replaces each use of cudaX by one of __gpubounds_cudaX.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHIM(Name, Handle, Types)                                              \
  namespace GPUBOUNDS_JOIN(row, __COUNTER__) {                                 \
  int real Types asm(Name);                                                    \
  int wrapper Types asm("__gpubounds_" Name);                                  \
  int wrapper GPUBOUNDS_PARAMETERS Types {                                     \
    static Handler Known;                                                      \
    constexpr bool IsCudart = gpubounds::stemOf(Name).substr(0, 4) == "cuda";  \
    return gpubounds::Row<int Types>::through(                                 \
        handlerOf(Name, Known), real,                                          \
        {nullptr, nullptr, nullptr, Module, chain(),                           \
         IsCudart ? &OwnCudart : nullptr, takeOrigins()})                      \
        GPUBOUNDS_ARGUMENTS Types;                                             \
  }                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include "Intercept/CudaCalls.def"

} // namespace __gpubounds_shim
