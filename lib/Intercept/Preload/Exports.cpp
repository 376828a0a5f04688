// The symbols through which a program that is linked to the driver, to a
// library or to PyTorch's pool comes to the runtime's hooks.
#include "Intercept/Preload/Hooks.h"
#include "Intercept/Rows.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <dlfcn.h>

namespace gpubounds {

/// Null if there is no runtime.
template <class Function> static Function fromRuntime(const char *Name) {
  static void *const Loaded = [] {
    constexpr int Flags = RTLD_NOW | RTLD_NODELETE;
    void *Library = dlopen("libgpubounds-runtime.so", Flags | RTLD_NOLOAD);
    return Library
               ? Library
               : dlopen((ownFolder() / "../libgpubounds-runtime.so").c_str(),
                        Flags);
  }();
  return reinterpret_cast<Function>(Loaded ? realSymbol(Loaded, Name)
                                           : nullptr);
}

void *hookCall(const char *Name, void *Real) {
#define LIST(Does, Name, Since, Types) std::string_view(Name),
#define HOOK(Name, Since, Handler, Types) std::string_view(Name),
  static constexpr std::string_view Hooked[] = {
#include "Intercept/CudaCalls.def"
      GPUBOUNDS_FIRST_CALLS(LIST)};
  if (!std::count(std::begin(Hooked), std::end(Hooked), Name))
    return Real;
  static const abi::GetHook Get = [] {
    auto Found = fromRuntime<abi::GetHook>(abi::GetHookSymbol);
    if (!Found)
      std::fputs(
          "gpubounds: warning: kernels run unchecked, as "
          "libgpubounds-runtime.so cannot be loaded; reinstall gpubounds\n",
          stderr);
    return Found;
  }();
  return Get ? Get(Name, Real) : Real;
}

bool beforeDebugger() {
  auto Ask = fromRuntime<bool (*)()>("gpubounds_before_debugger");
  return !Ask || Ask();
}

void keepSources(const void *Image, const char *const *Texts, size_t Count) {
  if (auto Keep = fromRuntime<decltype(&keepSources)>("gpubounds_keep_sources"))
    Keep(Image, Texts, Count);
}

/// What an exported symbol leads to, by its caller. Each may have its own
/// version of a library.
class Link {
public:
  void *of(const char *Name, const void *Caller) {
    auto &First = Lists[bucketOf(uintptr_t(Caller), 6)];
    for (const Found *F = First.load(std::memory_order_acquire); F; F = F->Next)
      if (F->Caller == Caller)
        return F->Hook;
    return find(Name, Caller, First);
  }

private:
  struct Found {
    const void *Caller;
    void *Hook;
    const Found *Next;
  };

  [[gnu::noinline]] static void *find(const char *Name, const void *Caller,
                                      std::atomic<const Found *> &First) {
    void *Real = nextDefinition(Name, libraryOf(Name),
                                isDrivers(Name) ? nullptr : Caller);
    if (!Real)
      return nullptr;
    auto *New = new Found{
        Caller, isInDriver(Caller) ? Real : hookCall(Name, Real), First};
    while (!First.compare_exchange_weak(New->Next, New))
      ;
    return New->Hook;
  }

  /// Triton builds a caller for each kernel.
  std::atomic<const Found *> Lists[1 << 6] = {};
};

// It is an error in each of these libraries.
constexpr int NotLoaded = CUDA_ERROR_NOT_INITIALIZED;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPORT(Does, Name, Since, Types)                                       \
  namespace GPUBOUNDS_JOIN(row, __COUNTER__) {                                 \
  __attribute__((visibility("default"))) int exported Types asm(Name);         \
  int exported GPUBOUNDS_PARAMETERS Types {                                    \
    static Link Own;                                                           \
    auto Next = reinterpret_cast<int(*) Types>(                                \
        Own.of(Name, __builtin_return_address(0)));                            \
    return Next ? Next GPUBOUNDS_ARGUMENTS Types : NotLoaded;                  \
  }                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define HOOK(Name, Since, Handler, Types) EXPORT(Handled, Name, Since, Types)
#include "Intercept/CudaCalls.def"
GPUBOUNDS_FIRST_CALLS(EXPORT)

static void addRegion(const void *Start, size_t Bytes, const char *Name,
                      bool IsCaptured) {
  static const auto Add =
      fromRuntime<decltype(&addRegion)>("gpubounds_add_region");
  if (Add)
    Add(Start, Bytes, Name, IsCaptured);
}

EXPORTED void gpubounds_run_region_add(const void *Start, size_t Bytes,
                                       const char *Name) {
  addRegion(Start, Bytes, Name, /*IsCaptured=*/false);
}

EXPORTED void gpubounds_run_region_add_captured(const void *Start, size_t Bytes,
                                                const char *Name) {
  addRegion(Start, Bytes, Name, /*IsCaptured=*/true);
}

EXPORTED void gpubounds_run_region_remove(const void *Start) {
  static const auto Remove =
      fromRuntime<decltype(&gpubounds_run_region_remove)>(
          "gpubounds_script_remove_region");
  if (Remove)
    Remove(Start);
}

/// As c10::Device.
struct TorchDevice {
  int8_t Type, Index;
};

#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
__attribute__((visibility("default"))) void
reportUsage(void *, int64_t, size_t, size_t, TorchDevice) asm(REPORT_USAGE);

void reportUsage(void *Start, int64_t Bytes, size_t Allocated, size_t Reserved,
                 TorchDevice Device) {
  constexpr int8_t Cuda = 1;
  // No lock may be held while the loader is asked.
  static std::atomic<decltype(&reportUsage)> Real;
  static std::atomic<void (*)(const void *, int64_t, int8_t)> Note;
  if (Device.Type == Cuda && !Note)
    Note = fromRuntime<decltype(Note.load())>("gpubounds_note_tensor");
  if (Device.Type == Cuda && Note)
    Note.load()(Start, Bytes, Device.Index);
  if (!Real)
    Real = reinterpret_cast<decltype(&reportUsage)>(nextDefinition(
        REPORT_USAGE, "/libc10.so", __builtin_return_address(0)));
  if (Real)
    Real.load()(Start, Bytes, Allocated, Reserved, Device);
}

} // namespace gpubounds
