// Gives the kernels of cubins that hold their PTX a module with their variants.
#pragma once

#include "Format/Companion.h"
#include "Runtime/Launch/Contexts.h"
#include "Support/DiskCache.h"

namespace gpubounds {

class Companions {
public:
  /// \p Worker is the path of the program that makes them.
  Companions(const Driver &Cuda, const RuntimeOptions &Options, Modules &Code,
             std::string Worker);

  /// The program has loaded \p Image as \p Home.
  void noteLoad(uint64_t ContextId, CUmodule Home, const void *Image);
  /// A library becomes a module in each context that uses it.
  void noteLibrary(void *Handle, const void *Image);
  void noteModuleOf(void *Handle, uint64_t ContextId, CUmodule Home);
  bool hasLibraries() const { return HasLibraries; }
  /// The program is about to unload a module or a library.
  void noteUnload(void *Handle);
  /// Makes and loads it when it is first asked for, which may take seconds.
  /// Null if the kernel can have none. The context must be current.
  CUmodule of(uint64_t ContextId, CUmodule Home, const char *Symbol);

private:
  struct Original {
    uint64_t ContextId = 0;
    std::string Cubin;
    std::mutex Lock;
    std::map<std::string, CUmodule> BySymbol;
  };

  struct Library {
    std::string Cubin;
    std::set<std::pair<uint64_t, CUmodule>> Homes;
  };

  std::string architecture() const;
  CompanionReply make(const CompanionRequest &Request) const;
  /// Else it sets the problem.
  CUmodule load(CompanionReply &Made, CUmodule Home) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Modules &Code;
  const std::string Worker;
  const DiskCache Cache;
  std::mutex Lock;
  std::map<CUmodule, std::shared_ptr<Original>> Originals;
  std::map<void *, Library> Libraries;
  std::atomic<bool> HasLibraries{false};
};

} // namespace gpubounds
