// CUPTI could watch these calls, but not replace a launch. It also has room for
// only one subscriber, which is often the program's profiler.
#include "Intercept/DriverCalls.h"
#include "Intercept/Preload/Hooks.h"

#include <array>
#include <cstdio>
#include <dlfcn.h>
#include <mutex>
#include <string_view>
#include <tuple>

namespace gpubounds {
namespace {

using namespace abi;

enum class Role {
  Launch,
  LaunchEx,
  LaunchTogether,
  WaitForAll,
  WaitForStream,
  LoadKernel,
  Unload,
  Find,
  Other
};

/// The others are those from which programs usually learn of a fault.
constexpr std::pair<const char *, Role> Roles[] = {
    {"cuLaunchKernel", Role::Launch},
    {"cuLaunchKernelEx", Role::LaunchEx},
    {"cuLaunchCooperativeKernel", Role::LaunchTogether},
    {"cuCtxSynchronize", Role::WaitForAll},
    {"cuStreamSynchronize", Role::WaitForStream},
    {"cuModuleGetFunction", Role::LoadKernel},
    {"cuKernelGetFunction", Role::LoadKernel},
    {"cuModuleUnload", Role::Unload},
    {"cuLibraryUnload", Role::Unload},
    {"cuGetProcAddress", Role::Find},
    {"cuEventSynchronize", Role::Other},
    {"cuEventQuery", Role::Other},
    {"cuStreamQuery", Role::Other},
    {"cuMemcpy", Role::Other},
    {"cuMemcpyDtoH", Role::Other},
    {"cuMemcpyDtoHAsync", Role::Other},
    {"cuMemAlloc", Role::Other},
    {"cuMemFree", Role::Other},
    {"cuModuleLoadData", Role::Other},
    {"cuModuleLoadDataEx", Role::Other},
};

// Every call's arguments are integers or pointers, and it has at most this
// many. So one type serves all of them, in all their versions.
using Arguments = std::array<U64, 11>;
using AnyCall = int (*)(U64, U64, U64, U64, U64, U64, U64, U64, U64, U64, U64);

struct Slot {
  AnyCall Real;
  const char *Name;
  Role Does;
  bool IsPerThread;
};
constexpr size_t NumSlots = 128;

struct Hooks {
  std::mutex Lock;
  Slot Slots[NumSlots] = {};
  size_t NumUsed = 0;
};

Hooks &hooks() {
  static Hooks Only;
  return Only;
}

const Runtime *runtime() {
  static const Runtime *const Loaded = []() -> const Runtime * {
    constexpr int Flags = RTLD_NOW | RTLD_NODELETE;
    void *Library = dlopen("libgpubounds-runtime.so", Flags | RTLD_NOLOAD);
    Library = Library ? Library
                      : dlopen(besideSelf("../libgpubounds-runtime.so").c_str(),
                               Flags);
    auto Get = reinterpret_cast<GetRuntime>(
        Library ? realSymbol(Library, GetRuntimeSymbol) : nullptr);
    const Runtime *Found = Get ? Get(Version) : nullptr;
    if (Found)
      Found->DriverIsHooked();
    else
      std::fputs("gpubounds: warning: kernels run unchecked, as "
                 "libgpubounds-runtime.so "
                 "cannot be loaded; reinstall gpubounds\n",
                 stderr);
    return Found;
  }();
  return Loaded;
}

template <class T> T *as(U64 Argument) {
  return reinterpret_cast<T *>(Argument);
}

Launch requestOf(const Slot &S, const Arguments &A) {
  if (S.Does == Role::LaunchEx)
    return driverLaunch(*as<DriverConfig>(A[0]), as<void>(A[1]),
                        as<void *>(A[2]), as<void *>(A[3]));
  bool IsCooperative = S.Does == Role::LaunchTogether;
  return driverLaunch({{U32(A[1]), U32(A[2]), U32(A[3])},
                       {U32(A[4]), U32(A[5]), U32(A[6])},
                       U32(A[7]),
                       as<void>(A[8])},
                      as<void>(A[0]), as<void *>(A[9]),
                      IsCooperative ? nullptr : as<void *>(A[10]),
                      IsCooperative);
}

int findFunction(const Slot &S, const Arguments &A) {
  constexpr U64 WantsPerThread = 2;
  int Status = std::apply(S.Real, A);
  if (void **Found = as<void *>(A[1]); Status == 0 && Found && *Found)
    *Found = hookDriverCall(as<char>(A[0]), *Found, A[3] & WantsPerThread);
  return Status;
}

int dispatch(const Slot &S, const Arguments &A) {
  if (S.Does == Role::Find)
    return findFunction(S, A);
  const Runtime *R = runtime();
  auto Make = [&] { return std::apply(S.Real, A); };
  if (!R)
    return Make();
  const CallChain NoLines{};
  Call Waiting{S.Name, &NoLines,
               [](const void *State, U64) {
                 return (*static_cast<const decltype(Make) *>(State))();
               },
               &Make};
  int Status = 0;
  switch (S.Does) {
  case Role::WaitForAll:
    Status = R->Synchronise(&Waiting, WholeDevice);
    break;
  case Role::WaitForStream:
    Status =
        R->Synchronise(&Waiting, U64(streamOf(as<void>(A[0]), S.IsPerThread)));
    break;
  case Role::LoadKernel:
    if (Status = Make(); Status == 0)
      R->KernelLoaded(nullptr, *as<void *>(A[0]), /*IsHandle=*/true);
    // cudart may be in the middle of a launch.
    return Status;
  case Role::Unload:
    R->BeforeUnload();
    [[fallthrough]];
  case Role::Other:
    Status = Make();
    break;
  default: {
    if (!A[0])
      return Make();
    Launch Request = requestOf(S, A);
    Request.Config.Stream = streamOf(Request.Config.Stream, S.IsPerThread);
    Status = R->LaunchVariant(nullptr, &Request, &NoLines) ? 0 : Make();
  }
  }
  // A library unloads its modules at exit, whether or not CUDA is still there.
  if (S.Does != Role::Unload)
    R->AfterCall(Status, S.Name, &NoLines);
  return Status;
}

template <size_t Number>
int enter(U64 A, U64 B, U64 C, U64 D, U64 E, U64 F, U64 G, U64 H, U64 I, U64 J,
          U64 K) {
  return dispatch(hooks().Slots[Number], {A, B, C, D, E, F, G, H, I, J, K});
}

template <size_t... Numbers>
constexpr auto entries(std::index_sequence<Numbers...>) {
  return std::array<AnyCall, NumSlots>{enter<Numbers>...};
}
constexpr auto Entries = entries(std::make_index_sequence<NumSlots>());

bool isOwn(void *Function) {
  Dl_info Own{}, Theirs{};
  return dladdr(reinterpret_cast<void *>(&isOwn), &Own) &&
         dladdr(Function, &Theirs) && Own.dli_fbase == Theirs.dli_fbase;
}

/// For a program that linked to the call named \p Name.
int callLinked(AnyCall &Known, const char *Name, const Arguments &A) {
  constexpr int NotInitialised = 3;
  if (!__atomic_load_n(&Known, __ATOMIC_ACQUIRE))
    if (void *Real = nextDefinition(Name, "/libcuda.so"))
      __atomic_store_n(&Known,
                       reinterpret_cast<AnyCall>(hookDriverCall(Name, Real)),
                       __ATOMIC_RELEASE);
  AnyCall Hook = __atomic_load_n(&Known, __ATOMIC_ACQUIRE);
  return Hook ? std::apply(Hook, A) : NotInitialised;
}

} // namespace

void *hookDriverCall(const char *Name, void *Real, bool IsPerThread) {
  // As in cuMemcpyDtoH_v2_ptds.
  std::string_view Whole = Name, Stem = Whole.substr(0, Whole.find('_'));
  IsPerThread |= Whole.find("_pt") != std::string_view::npos;
  for (auto [Known, Does] : Roles) {
    if (Known != Stem || isOwn(Real))
      continue;
    Hooks &All = hooks();
    std::lock_guard Locked(All.Lock);
    size_t I = 0;
    while (I < All.NumUsed &&
           (All.Slots[I].Real != reinterpret_cast<AnyCall>(Real) ||
            All.Slots[I].IsPerThread != IsPerThread))
      ++I;
    if (I == NumSlots)
      break;
    if (I == All.NumUsed)
      All.Slots[All.NumUsed++] = {reinterpret_cast<AnyCall>(Real), Known, Does,
                                  IsPerThread};
    return reinterpret_cast<void *>(Entries[I]);
  }
  return Real;
}

#define EXPORT(Name)                                                           \
  EXPORTED int Name(U64 A, U64 B, U64 C, U64 D, U64 E, U64 F, U64 G, U64 H,    \
                    U64 I, U64 J, U64 K) {                                     \
    static AnyCall Known;                                                      \
    return callLinked(Known, #Name, {A, B, C, D, E, F, G, H, I, J, K});        \
  }

EXPORT(cuLaunchKernel)
EXPORT(cuLaunchKernel_ptsz)
EXPORT(cuLaunchKernelEx)
EXPORT(cuLaunchKernelEx_ptsz)
EXPORT(cuLaunchCooperativeKernel)
EXPORT(cuLaunchCooperativeKernel_ptsz)
EXPORT(cuCtxSynchronize)
EXPORT(cuStreamSynchronize)
EXPORT(cuStreamSynchronize_ptsz)
EXPORT(cuModuleGetFunction)
EXPORT(cuKernelGetFunction)
EXPORT(cuModuleUnload)
EXPORT(cuLibraryUnload)
EXPORT(cuGetProcAddress)
EXPORT(cuGetProcAddress_v2)
EXPORT(cuEventSynchronize)
EXPORT(cuMemcpyDtoH_v2)
EXPORT(cuMemFree_v2)
EXPORT(cuModuleLoadData)
EXPORT(cuModuleLoadDataEx)

} // namespace gpubounds
