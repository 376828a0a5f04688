// The symbols through which a program that is linked to the driver or to a
// library comes to the runtime's hooks.
#include "Intercept/Preload/Hooks.h"
#include "Intercept/Rows.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <dlfcn.h>

namespace gpubounds {

void *runtimeSymbol(const char *Name) {
  static void *const Loaded = [] {
    constexpr int Flags = RTLD_NOW | RTLD_NODELETE;
    void *Library = dlopen("libgpubounds-runtime.so", Flags | RTLD_NOLOAD);
    return Library
               ? Library
               : dlopen((ownFolder() / "../libgpubounds-runtime.so").c_str(),
                        Flags);
  }();
  return Loaded ? realSymbol(Loaded, Name) : nullptr;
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

} // namespace gpubounds
