// Interposes a function, as a profiler would.
#include <cstdio>
#include <dlfcn.h>

extern "C" unsigned geteuid() {
  void *Next = dlsym(RTLD_NEXT, "geteuid");
  Dl_info Where{};
  dladdr(Next, &Where);
  std::printf("the next one is in %s\n", Where.dli_fname);
  return reinterpret_cast<unsigned (*)()>(Next)();
}
