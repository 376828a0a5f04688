#include "Runtime/Libraries.h"

#include <cstring>
#include <dlfcn.h>

namespace gpubounds {

static void *lookUp(void *Known, const char *Name, const char *File) {
  Dl_info Info{};
  // Else it is linked statically, or Known is a stub or a hook.
  void *Library = dladdr(Known, &Info) && std::strstr(Info.dli_fname, File)
                      ? dlopen(Info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                      : nullptr;
  void *Function = dlsym(Library ? Library : RTLD_DEFAULT, Name);
  dlerror();
  return Function;
}

void *Libraries::sibling(void *Known, const char *Name, const char *File) {
  std::unique_lock Locked(Lock);
  if (auto It = Found.find({Known, Name}); It != Found.end())
    return It->second;
  Locked.unlock();
  void *Function = lookUp(Known, Name, File);
  Locked.lock();
  return Found[{Known, Name}] = Function;
}

} // namespace gpubounds
