// The shim is linked into every instrumented object. It loads the one runtime,
// and stands between the program and its own copy of cudart, which may be a
// static one. It spells out CUDA's types, so that it serves every version.
#pragma once

#include "Intercept/DriverCalls.h"

// Shared by all objects, so that inline functions may come from any of them.
inline thread_local gpubounds::abi::CallChain __gpubounds_call_chain_v1;

// Stacks in reports leave out the functions whose names start so.
namespace __gpubounds_shim {

using namespace gpubounds::abi;

/// Null if there is no runtime. Each object has its own, as of Module.
extern const Runtime *Loaded;
extern void *Module;

inline CallChain *chain() { return &__gpubounds_call_chain_v1; }

/// \p Make takes Call::Run's value, and must outlive the result.
template <class Function> Call callOf(const char *Name, const Function &Make) {
  return {Name, chain(),
          [](const void *State, U64 Value) {
            return (*static_cast<const Function *>(State))(Value);
          },
          &Make};
}

template <class Function>
int synchronise(const char *Name, U64 Stream, Function Wait) {
  auto Make = [&](U64) { return Wait(); };
  Call Waiting = callOf(Name, Make);
  return Loaded ? Loaded->Synchronise(&Waiting, Stream) : Wait();
}

} // namespace __gpubounds_shim

// The pass replaces each use of cudaX by one of __gpubounds_cudaX.
#define WRAP(Name, ...)                                                        \
  extern "C" int Name(__VA_ARGS__);                                            \
  extern "C" int __gpubounds_##Name(__VA_ARGS__)
