// The table through which instrumented programs call the runtime.
#include "Runtime/Runtime.h"

using namespace gpubounds;
using abi::CallChain;

static Runtime &runtime() { return Runtime::instance(); }

constexpr abi::Runtime Table = {
    [](const abi::ModuleRecord *Record, uint32_t *CallSiteBase) -> void * {
      return runtime().addModule(*Record, *CallSiteBase);
    },
    [](void *Handle) {
      if (Handle)
        runtime().removeModule(*static_cast<Module *>(Handle));
    },
    [](void *Handle, const abi::Launch *Request, const CallChain *Where) {
      return runtime().launch(static_cast<Module *>(Handle), *Request, *Where);
    },
    paddedSize,
    [](void *Pointer, uint64_t Bytes, const CallChain *Where) {
      runtime().allocated(Pointer, Bytes, *Where);
    },
    [](void *Pointer, const CallChain *) { runtime().freeing(Pointer); },
    [](int, const CallChain *) { runtime().afterCall(); },
    [] { runtime().beforeReset(); },
    [] { runtime().attributesChanged(); },
};

extern "C" __attribute__((visibility("default"))) const abi::Runtime *
gpubounds_get_runtime(uint32_t Version) {
  return Version <= abi::Version ? &Table : nullptr;
}
