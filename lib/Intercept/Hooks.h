// Hooks for the functions that a program looks up.
#pragma once

#include "Intercept/Handlers/Handler.h"

namespace gpubounds::handlers {

/// The hook for \p Found, which a search for \p Stem has given, or that itself.
void *hookFound(const char *Stem, void *Found);

template <class... Ts>
int findsFunction(const CudaCall &Call, const char *Stem, void **Found, Ts...) {
  return after(Call, [&] { *Found = hookFound(Stem, *Found); });
}

} // namespace gpubounds::handlers
