#include "Intercept/Preload/Hooks.h"

#include <cstring>
#include <dlfcn.h>
#include <link.h>

namespace gpubounds {

using LookUp = void *(*)(void *, const char *);

static LookUp libcDlsym() {
  // The first call may come before this library's constructors have run.
  static LookUp Found;
  if (!__atomic_load_n(&Found, __ATOMIC_RELAXED))
    __atomic_store_n(
        &Found,
        reinterpret_cast<LookUp>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5")),
        __ATOMIC_RELAXED);
  return __atomic_load_n(&Found, __ATOMIC_RELAXED);
}

void *realSymbol(void *Library, const char *Name) {
  return libcDlsym()(Library, Name);
}

/// In the library that holds \p Caller, or in one that it needs.
static void *definitionNear(const void *Caller, const char *Name) {
  Dl_info Info{};
  link_map *In = nullptr;
  void *Library = Caller &&
                          dladdr1(Caller, &Info, reinterpret_cast<void **>(&In),
                                  RTLD_DL_LINKMAP) &&
                          *In->l_name
                      ? dlopen(In->l_name, RTLD_LAZY | RTLD_NOLOAD)
                      : nullptr;
  return Library ? realSymbol(Library, Name) : nullptr;
}

void *nextDefinition(const char *Name, const char *LibraryPrefix,
                     const void *Caller) {
  // The caller itself may be another hook, which has just passed the call on.
  void *Near = definitionNear(Caller, Name);
  if (Dl_info Info{};
      Near && dladdr(Near, &Info) && std::strstr(Info.dli_fname, LibraryPrefix))
    return Near;
  if (void *Next = realSymbol(RTLD_NEXT, Name))
    return Next;
  // It was loaded privately, as by a Python module.
  struct Search {
    const char *Prefix;
    std::string Path;
  } Wanted{LibraryPrefix, ""};
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Data) {
        auto &S = *static_cast<Search *>(Data);
        if (std::strstr(Info->dlpi_name, S.Prefix))
          S.Path = Info->dlpi_name;
        return int(!S.Path.empty());
      },
      &Wanted);
  void *Library = Wanted.Path.empty()
                      ? nullptr
                      : dlopen(Wanted.Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return Library ? realSymbol(Library, Name) : Near;
}

bool isInDriver(const void *Caller) {
  Dl_info Info{};
  return dladdr(Caller, &Info) &&
         (std::strstr(Info.dli_fname, "/libcuda.so") ||
          std::strstr(Info.dli_fname, "/libcudadebugger.so"));
}

/// The driver starts each of its tools so, and its debugger at a fault.
static void *startOfTool(void *Library, const char *Name) {
  void *Real = realSymbol(Library, Name);
  return isInDriver(Real) && !beforeDebugger() ? nullptr : Real;
}

static bool isCompilerCall(const char *Name) {
  return !std::strncmp(Name, "nvrtc", 5) ||
         std::strstr(Name, "nvJitLinkCreate");
}

static void *dlsymWithHooks(void *Library, const char *Name) {
  void *Real = realSymbol(Library, Name);
  if (!Real)
    return nullptr;
  return isCompilerCall(Name) ? hookCompilerCall(Name, Real, Library)
                              : hookCall(Name, Real);
}

} // namespace gpubounds

/// A search of the global scope finds the exported hooks by itself.
extern "C" __attribute__((used)) gpubounds::LookUp
gpubounds_choose_dlsym(void *Library, const char *Name, const void *Caller) {
  using namespace gpubounds;
  if (Library == RTLD_DEFAULT || Library == RTLD_NEXT || !Name)
    return libcDlsym();
  if (!std::strcmp(Name, "InitializeInjection"))
    return startOfTool;
  bool IsOurs = isCompilerCall(Name) || !std::strncmp(Name, "cu", 2) ||
                !std::strncmp(Name, "nccl", 4);
  return IsOurs && !isInDriver(Caller) ? dlsymWithHooks : libcDlsym();
}

// libc's dlsym looks at its return address, so it must be reached by a jump.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  mov (%rsp), %rdx
  push %rdi
  push %rsi
  push %rax
  .cfi_adjust_cfa_offset 24
  call gpubounds_choose_dlsym
  pop %rsi
  pop %rsi
  pop %rdi
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
