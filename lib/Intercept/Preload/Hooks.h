// The library that gpubounds run preloads. A program may link to the driver and
// to CUDA's libraries, or find their functions by dlsym or cuGetProcAddress.
// Each way leads to a hook here.
#pragma once

#include "Support/OwnFolder.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

namespace gpubounds {

/// libc's own dlsym.
void *realSymbol(void *Library, const char *Name);
/// For a hook that the program linked to. Null if the library is not loaded.
/// \p Caller is an address in the code that calls it, if that may matter.
void *nextDefinition(const char *Name, const char *LibraryPrefix,
                     const void *Caller = nullptr);

/// Null if there is no runtime.
void *runtimeSymbol(const char *Name);
template <class Function> Function fromRuntime(const char *Name) {
  return reinterpret_cast<Function>(runtimeSymbol(Name));
}

/// Whether \p Caller is in the driver, or in the debugger that it loads to
/// write a core dump. Those get no hooks.
bool isInDriver(const void *Caller);

/// As CoreDumps::beforeDebugger.
bool beforeDebugger();

/// As CompanionStore::keepSources.
void keepSources(const void *Image, const char *const *Texts, size_t Count);

/// What the program is to get in place of \p Real.
void *hookCall(const char *Name, void *Real);
void *hookCompilerCall(const char *Name, void *Real, void *Library);

} // namespace gpubounds
