// The functions that a program gets in place of the driver's, and of some
// libraries'. CUPTI could watch these calls, but not replace a launch. It also
// has room for only one subscriber, which is often the program's profiler.
#include "Intercept/Serving.h"
#include "Support/Hash.h"

#include <dlfcn.h>

namespace gpubounds::handlers {
namespace {

constexpr CoreDumps::CallTraits traitsOf(std::string_view Symbol) {
  std::string_view Stem = stemOf(Symbol);
  bool IsWait = has(Stem, "Synchronize");
  return {IsWait || Stem == "cuMemcpy" || Stem == "cuMemcpyDtoH" ||
              Stem == "cuMemFree",
          IsWait || has(Stem, "Query")};
}

/// Hands a call to the runtime.
template <uint64_t Id> struct Handled {
  static const abi::Handler Handle;
  static const bool IsDrivers;
  static const CoreDumps::CallTraits Traits;

  template <class... Ts> static int run(int (*Real)(Ts...), Ts... Values) {
    static constexpr abi::CallChain NoLines{};
    void *Arguments[] = {&Values..., nullptr};
    auto Run = [](const abi::Call *Made) {
      auto Call = [&] {
        return Row<int(Ts...)>::unpack(
            *Made, reinterpret_cast<decltype(Real)>(Made->Real));
      };
      return IsDrivers ? runtime().dumps().guard(Call, Traits) : Call();
    };
    abi::Call Made{Arguments, Run, reinterpret_cast<void (*)()>(Real), nullptr,
                   &NoLines};
    int Status = Handle(&Made);
    return Status == abi::PassOn ? Real(Values...) : Status;
  }
};

#define HOOK(Name, Since, Function, Types)                                     \
  template <> const bool Handled<hash(Name)>::IsDrivers = isDrivers(Name);     \
  template <>                                                                  \
  const CoreDumps::CallTraits Handled<hash(Name)>::Traits = traitsOf(Name);    \
  template <>                                                                  \
  const abi::Handler Handled<hash(Name)>::Handle =                             \
      GPUBOUNDS_SERVER(Name, /*IsHook=*/true, Function, Types);
#include "Intercept/CudaCalls.def"

// These work before CUDA has started, and inside other calls.

/// Hooks what cuGetProcAddress finds.
template <uint64_t Id> struct Finder {
  template <class... Rest>
  static int run(int (*Real)(const char *, void **, int, cuuint64_t, Rest...),
                 const char *Stem, void **Found, int Version, cuuint64_t Flags,
                 Rest... Others);
};

template <uint64_t Id> struct Starter {
  static int run(int (*Real)(unsigned), unsigned Flags) {
    int Status = Real(Flags);
    if (Status == CUDA_SUCCESS)
      runtime().afterInit();
    return Status;
  }
};

/// Any profiler or sanitizer starts by asking for the driver's callbacks.
template <uint64_t Id> struct TableFinder {
  static int run(int (*Real)(const void **, const CUuuid *), const void **Table,
                 const CUuuid *Wanted) {
    constexpr char Callbacks[] = "\x2c\x8e\x0a\xd8\x07\x10\xab\x4e"
                                 "\x90\xdd\x54\x71\x9f\xe5\xf7\x4b";
    if (Wanted && !std::memcmp(Wanted, Callbacks, sizeof *Wanted))
      runtime().dumps().stop();
    return Real(Table, Wanted);
  }
};

/// The hooks of one symbol. A profiler may stand between the program and the
/// driver, and then more than one function has that name.
template <class Does, class Signature> class Hook;
template <class Does, class... Ts> class Hook<Does, int(Ts...)> {
public:
  /// What the program is to get in place of \p Real.
  static void *around(void *Real) {
    constexpr Function Entries[] = {enter<0>, enter<1>, enter<2>, enter<3>};
    for (size_t I = 0; I < std::size(Entries); ++I)
      if (void *Old = nullptr;
          Reals[I].compare_exchange_strong(Old, Real) || Old == Real)
        return reinterpret_cast<void *>(Entries[I]);
    return Real;
  }

private:
  using Function = int (*)(Ts...);

  template <size_t Slot> static int enter(Ts... Values) {
    return run(Values..., reinterpret_cast<Function>(Reals[Slot].load()));
  }
  [[gnu::noinline]] static int run(Ts... Values, Function Real) {
    return Does::run(Real, Values...);
  }

  static inline std::atomic<void *> Reals[4];
};

struct Symbol {
  const char *Name;
  int Since;
  void *(*Around)(void *Real);
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LIST(Does, Name, Since, Types)                                         \
  {Name, Since, Hook<Does<hash(Name)>, int Types>::around},
// NOLINTEND(bugprone-macro-parentheses)
#define HOOK(Name, Since, Handler, Types) LIST(Handled, Name, Since, Types)
constexpr Symbol Symbols[] = {
#include "Intercept/CudaCalls.def"
    GPUBOUNDS_FIRST_CALLS(LIST)};

/// Whether it is a hook already, or the preloaded library's way to one.
bool isOwn(void *Function) {
  Dl_info Own{}, Theirs{};
  return dladdr(reinterpret_cast<void *>(&isOwn), &Own) &&
         dladdr(Function, &Theirs) &&
         (Own.dli_fbase == Theirs.dli_fbase ||
          std::strstr(Theirs.dli_fname, "/gpubounds/preload.so"));
}

/// A stem has several signatures, by the version that is asked for. So this
/// asks for each row's version too, and hooks only a function that is the same.
template <class Function>
void *hookFoundBy(Function Find, const char *Stem, void *Found) {
  for (const Symbol &S : Symbols)
    if (void *Known = nullptr;
        Found && stemOf(S.Name) == Stem &&
        Find(&Known, S.Since,
             isPerThread(S.Name)
                 ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                 : CU_GET_PROC_ADDRESS_LEGACY_STREAM) == CUDA_SUCCESS &&
        Known == Found && !isOwn(Found))
      return S.Around(Found);
  return Found;
}

template <uint64_t Id>
template <class... Rest>
int Finder<Id>::run(int (*Real)(const char *, void **, int, cuuint64_t,
                                Rest...),
                    const char *Stem, void **Found, int Version,
                    cuuint64_t Flags, Rest... Others) {
  int Status = Real(Stem, Found, Version, Flags, Others...);
  if (Status == CUDA_SUCCESS && Found)
    *Found = hookFoundBy(
        [&](auto... Asked) { return Real(Stem, Asked..., Rest()...); }, Stem,
        *Found);
  return Status;
}

} // namespace

void *hookFound(const char *Stem, void *Found) {
  auto *Find = runtime().driver().FindFunction;
  return Find
             ? hookFoundBy(
                   [&](auto... Asked) { return Find(Stem, Asked..., nullptr); },
                   Stem, Found)
             : Found;
}

#pragma GCC visibility push(default)
extern "C" {

void *gpubounds_get_hook(const char *Name, void *Real) {
  runtime().expectHooks();
  for (const Symbol &S : Symbols)
    if (std::string_view(Name) == S.Name && !isOwn(Real))
      return S.Around(Real);
  return Real;
}

bool gpubounds_before_debugger() { return runtime().dumps().beforeDebugger(); }

void gpubounds_keep_sources(const void *Image, const char *const *First,
                            size_t Count) {
  runtime().companionStore().keepSources(Image, Texts(First, First + Count));
}

void gpubounds_add_region(const void *Start, size_t Bytes, const char *Name,
                          bool IsCaptured) {
  runtime().addRegion(Start, Bytes, Name, {},
                      {/*IsPartial=*/false, IsCaptured});
}

void gpubounds_note_tensor(const void *Start, int64_t Bytes, int8_t Device) {
  runtime().noteTensor(Start, Bytes, Device);
}

} // extern "C"
#pragma GCC visibility pop

} // namespace gpubounds::handlers
