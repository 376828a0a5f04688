#pragma once

#include <dlfcn.h>

namespace gpubounds {

/// Looks in all that the process has loaded.
template <class T> bool findSymbol(T &Into, const char *Name) {
  Into = reinterpret_cast<T>(dlsym(RTLD_DEFAULT, Name));
  return Into;
}

} // namespace gpubounds
