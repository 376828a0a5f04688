// The table through which the shim calls the runtime.
#include "Intercept/Serving.h"

namespace gpubounds::handlers {
namespace {

struct Entry {
  std::string_view Symbol;
  abi::Handler Handle;
};

#define SHIM(Symbol, Handler, Types)                                           \
  {Symbol, GPUBOUNDS_SERVER(Symbol, /*IsHook=*/false, Handler, Types)},
constexpr Entry Entries[] = {
#include "Intercept/CudaCalls.def"
};

abi::Handler findHandler(const char *Symbol) {
  for (const Entry &E : Entries)
    if (E.Symbol == Symbol)
      return E.Handle;
  return nullptr;
}

constexpr abi::Runtime Table{
    [](const abi::ModuleRecord *Record, uint32_t *CallSiteBase) -> void * {
      return runtime().addModule(*Record, *CallSiteBase);
    },
    [](void *Handle) {
      if (Handle)
        runtime().removeModule(*static_cast<Module *>(Handle));
    },
    findHandler,
    [](int Status, const char *Name, const abi::CallChain *Where) {
      Serving Scope;
      runtime().afterCall(Status, Name, *Where);
    },
    [](const void *Start, abi::U64 Bytes, const char *Name,
       const abi::CallChain *Where) {
      runtime().addRegion(Start, Bytes, Name, *Where);
    },
    [](const void *Start, const abi::CallChain *Where) {
      runtime().removeRegion(Start, *Where);
    },
    [](const abi::PointerOrigin *Origin, abi::U64 Bytes,
       const abi::CallChain *Where) {
      CudaCall Call{{}, "GPUBOUNDS_PART"};
      Call.Where = Where;
      if (Serving Scope; runtime().isReady())
        memory().checkPart(Call, *Origin, Bytes);
    },
    [](const void *Tensor) { return runtime().bytesOfView(Tensor); },
    [](const void *Start, abi::U64 Bytes, const char *Name,
       const abi::CallChain *Where) {
      runtime().addRegion(Start, Bytes, Name, *Where,
                          {/*IsPartial=*/false, /*IsCaptured=*/true});
    },
    [](void *Handle, const abi::NvccStub *Stub) {
      if (Handle)
        runtime().companions().noteStub(*static_cast<Module *>(Handle), *Stub);
    }};

} // namespace

extern "C" __attribute__((visibility("default"))) const abi::Runtime *
gpubounds_get_runtime_table(uint32_t Version) {
  if (Version == abi::Version)
    return &Table;
  runtime().askForRebuild(Version);
  return nullptr;
}

} // namespace gpubounds::handlers
