// What is done around each handler, for the shim and the hooks alike.
#pragma once

#include "Intercept/Handlers/Graphs.h"
#include "Intercept/Handlers/Kernels.h"
#include "Intercept/Handlers/Launches.h"
#include "Intercept/Handlers/Libraries.h"
#include "Intercept/Handlers/Memory.h"
#include "Intercept/Handlers/Transfers.h"
#include "Intercept/Hooks.h"

#include <array>

namespace gpubounds::handlers {

/// While the runtime serves a call, what comes to the hooks on that thread is
/// that same call on its way through cudart, or else the runtime's own.
class Serving {
public:
  Serving() { ++Depth; }
  Serving(const Serving &) = delete;
  ~Serving() { --Depth; }
  static bool isNested() { return Depth > 1; }

private:
  static inline thread_local unsigned Depth = 0;
};

/// A stem as a C string.
template <size_t Size> constexpr auto nameOf(const char (&Symbol)[Size]) {
  std::array<char, Size> Name{};
  for (size_t I = 0; I < stemOf(Symbol).size(); ++I)
    Name[I] = stemOf(Symbol)[I];
  return Name;
}

template <class Signature, bool IsHook, bool IsLaunch, class Handler>
int serve(const CudaCall &Call, Handler Handle) {
  Serving Scope;
  if (IsHook && Serving::isNested())
    return Call();
  bool IsReady = runtime().isReady();
  int Status =
      IsReady
          ? Row<Signature>::unpack(
                Call, [&](auto... Values) { return Handle(Call, Values...); })
          : Call();
  if (IsLaunch && !IsReady && Status == CUDA_SUCCESS)
    runtime().afterLateLaunch();
  // At exit a library gives back what it has, whether or not CUDA is there.
  auto IsTidying = [&] {
    return Status == CUDA_ERROR_DEINITIALIZED &&
           (std::strstr(Call.Name, "Unload") ||
            std::strstr(Call.Name, "Release"));
  };
  if (IsHook && !IsTidying())
    runtime().afterCall(Status, Call.Name, *Call.Where);
  return Status;
}

} // namespace gpubounds::handlers

/// An abi::Handler for a row of CudaCalls.def.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUBOUNDS_SERVER(Symbol, IsHook, Handler, Types)                       \
  [](const abi::Call *Call) {                                                  \
    static constexpr auto Name = nameOf(Symbol);                               \
    constexpr bool IsPerThread = isPerThread(Symbol),                          \
                   IsLaunch = has(Symbol, "Launch");                           \
    return serve<int Types, IsHook, IsLaunch>(                                 \
        {*Call, Name.data(), IsPerThread},                                     \
        [](auto &...All) { return Handler(All...); });                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
