// Loads the runtime, and keeps the chain of calls.
#include "Intercept/Shim/Shim.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

inline bool __gpubounds_has_complained;

namespace __gpubounds_shim {

const Runtime *Loaded;
void *Module;
static U32 CallSiteBase;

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

void __gpubounds_after_call(int Status, const char *Name) {
  if (Loaded)
    Loaded->AfterCall(Status, Name, chain());
}

} // extern "C"

WRAP(cudaDeviceReset, void) {
  if (Loaded)
    Loaded->BeforeReset(chain());
  return cudaDeviceReset();
}

static int noteSetting(int Status) {
  if (Loaded)
    Loaded->SettingsChanged();
  return Status;
}
WRAP(cudaDeviceEnablePeerAccess, int Peer, U32 Flags) {
  return noteSetting(cudaDeviceEnablePeerAccess(Peer, Flags));
}
WRAP(cudaDeviceDisablePeerAccess, int Peer) {
  return noteSetting(cudaDeviceDisablePeerAccess(Peer));
}
WRAP(cudaMemPoolSetAccess, void *Pool, const void *Access, U64 Count) {
  return noteSetting(cudaMemPoolSetAccess(Pool, Access, Count));
}

} // namespace __gpubounds_shim
