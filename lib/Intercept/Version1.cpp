// Given no table, the shim of version 1 would blame the runtime. With this one
// it passes each call on, so that the advice to rebuild is all that is printed.
#include "Runtime/Runtime.h"

namespace {

struct OldCall {
  const void *Name, *Where;
  int (*Run)(const void *State, uint64_t Value);
  const void *State;
  uint64_t Pointer, Bytes;
};

using Slot = uintptr_t (*)(const OldCall *);

uintptr_t ignore(const OldCall *) { return 0; }
uintptr_t make(const OldCall *C) { return C->Run(C->State, 0); }
uintptr_t allocate(const OldCall *C) { return C->Run(C->State, C->Bytes); }
uintptr_t release(const OldCall *C) { return C->Run(C->State, C->Pointer); }

constexpr Slot Table[] = {ignore, ignore, ignore, allocate, release, make,
                          make,   ignore, ignore, ignore,   ignore,  ignore,
                          make,   ignore, ignore, ignore,   ignore,  ignore,
                          ignore, ignore, ignore, ignore,   ignore,  ignore};

} // namespace

extern "C" __attribute__((visibility("default"))) const void *
gpubounds_get_runtime(uint32_t Version) {
  gpubounds::Runtime::instance().askForRebuild(Version);
  return Version == 1 ? Table : nullptr;
}
