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

void *nextDefinition(const char *Name, const char *LibraryPrefix) {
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
  return Library ? realSymbol(Library, Name) : nullptr;
}

static void *dlsymWithHooks(void *Library, const char *Name) {
  void *Real = realSymbol(Library, Name);
  if (!Real)
    return nullptr;
  return Name[0] == 'n' ? hookNvrtcCall(Name, Real, Library)
                        : hookDriverCall(Name, Real);
}

} // namespace gpubounds

/// A search of the global scope finds the exported hooks by itself.
extern "C" __attribute__((used)) gpubounds::LookUp
gpubounds_choose_dlsym(void *Library, const char *Name) {
  bool IsOurs =
      Library != RTLD_DEFAULT && Library != RTLD_NEXT && Name &&
      (!std::strncmp(Name, "nvrtc", 5) || !std::strncmp(Name, "cu", 2));
  return IsOurs ? gpubounds::dlsymWithHooks : gpubounds::libcDlsym();
}

// libc's dlsym looks at its return address, so it must be reached by a jump.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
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
