// The table through which the shim and the hooks call the runtime.
#include "Intercept/Handlers/Graphs.h"
#include "Intercept/Handlers/Kernels.h"
#include "Intercept/Handlers/Launches.h"
#include "Intercept/Handlers/Memory.h"
#include "Intercept/Handlers/Transfers.h"

#include <array>

namespace gpubounds::handlers {
namespace {

/// While the runtime serves a call, what comes to the hooks on that thread is
/// that same call on its way through cudart, or else the runtime's own.
class Serving {
public:
  Serving() { ++Depth; }
  Serving(const Serving &) = delete;
  ~Serving() { --Depth; }
  static bool isNested() { return Depth > 1; }

private:
  static inline thread_local unsigned Depth = 0;
};

/// A stem as a C string.
template <size_t Size> constexpr auto nameOf(const char (&Symbol)[Size]) {
  std::array<char, Size> Name{};
  for (size_t I = 0; I < stemOf(Symbol).size(); ++I)
    Name[I] = Symbol[I];
  return Name;
}

template <class Signature, class Handler>
int serve(const CudaCall &Call, bool IsHook, Handler Handle) {
  Serving Scope;
  if (IsHook && Serving::isNested())
    return Call();
  int Status =
      runtime().isReady()
          ? Row<Signature>::unpack(
                Call, [&](auto... Values) { return Handle(Call, Values...); })
          : Call();
  // A library unloads its modules at exit, whether or not CUDA is still there.
  if (IsHook &&
      (Status != CUDA_ERROR_DEINITIALIZED || !std::strstr(Call.Name, "Unload")))
    runtime().afterCall(Status, Call.Name, *Call.Where);
  return Status;
}

struct Entry {
  std::string_view Symbol;
  bool IsHook;
  abi::Handler Handle;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENTRY(Symbol, IsHook, Handler, Types)                                  \
  {Symbol, IsHook, [](const abi::Call *Call) {                                 \
     static constexpr auto Name = nameOf(Symbol);                              \
     constexpr bool IsPerThread = isPerThread(Symbol);                         \
     return serve<int Types>({*Call, Name.data(), IsPerThread}, IsHook,        \
                             [](auto &...All) { return Handler(All...); });    \
   }},
// NOLINTEND(bugprone-macro-parentheses)
#define SHIM(Symbol, Handler, Types) ENTRY(Symbol, false, Handler, Types)
#define HOOK(Symbol, Since, Handler, Types) ENTRY(Symbol, true, Handler, Types)
constexpr Entry Entries[] = {
#include "Intercept/CudaCalls.def"
};

abi::Handler findHandler(const char *Symbol, bool IsHook) {
  if (IsHook)
    runtime().expectHooks();
  for (const Entry &E : Entries)
    if (E.IsHook == IsHook && E.Symbol == Symbol)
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
      runtime().addRegion(Start, Bytes, Name, *Where, /*IsPartial=*/false);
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
    [](const void *Tensor) { return runtime().bytesOfView(Tensor); }};

} // namespace

extern "C" __attribute__((visibility("default"))) const abi::Runtime *
gpubounds_get_runtime_table(uint32_t Version) {
  if (Version == abi::Version)
    return &Table;
  runtime().askForRebuild(Version);
  return nullptr;
}

} // namespace gpubounds::handlers
