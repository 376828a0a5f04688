// CUPTI could watch these calls, but not replace a launch. It also has room for
// only one subscriber, which is often the program's profiler.
#include "Intercept/Preload/Hooks.h"
#include "Intercept/Rows.h"
#include "Support/Hash.h"

#include <atomic>
#include <cstdio>
#include <dlfcn.h>

// Stacks in reports leave out the functions whose names start so.
namespace __gpubounds_hooks {

using namespace gpubounds;

static const abi::Runtime *runtime() {
  static const abi::Runtime *const Loaded = []() -> const abi::Runtime * {
    constexpr int Flags = RTLD_NOW | RTLD_NODELETE;
    void *Library = dlopen("libgpubounds-runtime.so", Flags | RTLD_NOLOAD);
    Library = Library
                  ? Library
                  : dlopen((ownFolder() / "../libgpubounds-runtime.so").c_str(),
                           Flags);
    if (auto Get = reinterpret_cast<abi::GetRuntime>(
            Library ? realSymbol(Library, abi::GetRuntimeSymbol) : nullptr))
      return Get(abi::Version);
    std::fputs(
        "gpubounds: warning: kernels run unchecked, as "
        "libgpubounds-runtime.so cannot be loaded; reinstall gpubounds\n",
        stderr);
    return nullptr;
  }();
  return Loaded;
}

/// Hands a call to the runtime.
template <uint64_t Id> struct Handled {
  template <class... Ts>
  static int run(const char *Name, int (*Real)(Ts...), Ts... Values) {
    static constexpr abi::CallChain NoLines{};
    static const abi::Handler Handle =
        runtime() ? runtime()->FindHandler(Name, /*IsHook=*/true) : nullptr;
    return Row<int(Ts...)>::through(
        Handle, Real,
        {nullptr, nullptr, nullptr, nullptr, &NoLines})(Values...);
  }
};

/// Hooks what cuGetProcAddress finds.
template <uint64_t Id> struct Finder {
  template <class... Rest>
  static int run(const char *,
                 int (*Real)(const char *, void **, int, cuuint64_t, Rest...),
                 const char *Stem, void **Found, int Version, cuuint64_t Flags,
                 Rest... Others);
};

/// The hooks of one symbol. A profiler may stand between the program and the
/// driver, and then more than one function has that name.
template <class Does, class Signature> class Hook;
template <class Does, class... Ts> class Hook<Does, int(Ts...)> {
public:
  /// What the program is to get in place of \p Real.
  static void *around(const char *Symbol, void *Real) {
    constexpr Function Entries[] = {enter<0>, enter<1>, enter<2>, enter<3>};
    Name = Symbol;
    for (size_t I = 0; I < std::size(Entries); ++I)
      if (void *Old = nullptr;
          Reals[I].compare_exchange_strong(Old, Real) || Old == Real)
        return reinterpret_cast<void *>(Entries[I]);
    return Real;
  }

  /// What a program that linked to the symbol is to call.
  static auto linked(const char *Symbol) {
    if (!Next)
      if (void *Real = nextDefinition(Symbol, "/libcuda.so"))
        Next = reinterpret_cast<Function>(around(Symbol, Real));
    return Next ? Next.load()
                : [](Ts...) -> int { return CUDA_ERROR_NOT_INITIALIZED; };
  }

private:
  using Function = int (*)(Ts...);

  template <size_t Slot> static int enter(Ts... Values) {
    return Does::run(Name, reinterpret_cast<Function>(Reals[Slot].load()),
                     Values...);
  }

  static inline std::atomic<const char *> Name;
  static inline std::atomic<void *> Reals[4];
  static inline std::atomic<Function> Next;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HOOK_OF(Does, Name, Types) Hook<Does<hash(Name)>, int Types>
#define FINDERS(Each)                                                          \
  Each(Finder, "cuGetProcAddress", 11030,                                      \
       (const char *, void **, int, cuuint64_t))                               \
      Each(Finder, "cuGetProcAddress_v2", 12000,                               \
           (const char *, void **, int, cuuint64_t, void *))

struct Symbol {
  const char *Name;
  int Since;
  void *(*Around)(const char *Name, void *Real);
};

#define LIST(Does, Name, Since, Types)                                         \
  {Name, Since, HOOK_OF(Does, Name, Types)::around},
#define HOOK(Name, Since, Handler, Types) LIST(Handled, Name, Since, Types)
constexpr Symbol Symbols[] = {
#include "Intercept/CudaCalls.def"
    FINDERS(LIST)};

#define EXPORT(Does, Name, Since, Types)                                       \
  namespace GPUBOUNDS_JOIN(row, __COUNTER__) {                                 \
  __attribute__((visibility("default"))) int exported Types asm(Name);         \
  int exported GPUBOUNDS_PARAMETERS Types {                                    \
    return HOOK_OF(Does, Name, Types)::linked(Name) GPUBOUNDS_ARGUMENTS Types; \
  }                                                                            \
  }
#define HOOK(Name, Since, Handler, Types) EXPORT(Handled, Name, Since, Types)
#include "Intercept/CudaCalls.def"
FINDERS(EXPORT)

/// A stem has several signatures, by the version that is asked for. So this
/// asks for each row's version too, and hooks only a function that is the same.
template <uint64_t Id>
template <class... Rest>
int Finder<Id>::run(const char *,
                    int (*Real)(const char *, void **, int, cuuint64_t,
                                Rest...),
                    const char *Stem, void **Found, int Version,
                    cuuint64_t Flags, Rest... Others) {
  int Status = Real(Stem, Found, Version, Flags, Others...);
  if (Status != CUDA_SUCCESS || !Found || !*Found)
    return Status;
  bool WantsPerThread = Flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  const Symbol *Same = nullptr;
  for (const Symbol &S : Symbols)
    if (void *Known = nullptr;
        stemOf(S.Name) == Stem &&
        (isPerThread(S.Name) ? WantsPerThread : !Same) &&
        Real(Stem, &Known, S.Since, Flags, Rest()...) == CUDA_SUCCESS &&
        Known == *Found)
      Same = &S;
  if (Same)
    *Found = hookDriverCall(Same->Name, *Found);
  return Status;
}

static bool isOwn(void *Function) {
  Dl_info Own{}, Theirs{};
  return dladdr(reinterpret_cast<void *>(&isOwn), &Own) &&
         dladdr(Function, &Theirs) && Own.dli_fbase == Theirs.dli_fbase;
}

} // namespace __gpubounds_hooks

void *gpubounds::hookDriverCall(const char *Name, void *Real) {
  using namespace __gpubounds_hooks;
  for (const Symbol &S : Symbols)
    if (std::string_view(Name) == S.Name && !isOwn(Real))
      return S.Around(S.Name, Real);
  return Real;
}
