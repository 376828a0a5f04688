// Gives each kernel whose PTX is at hand a module with its variants.
#pragma once

#include "Runtime/Launch/CompanionStore.h"
#include "Runtime/Launch/Contexts.h"

namespace gpubounds {

class Companions {
public:
  Companions(const Driver &Cuda, const CompanionStore &Store, Modules &Code)
      : Cuda(Cuda), Store(Store), Code(Code) {}

  /// The program has loaded \p Image as \p Home.
  void noteLoad(uint64_t ContextId, CUmodule Home, const void *Image);
  /// A library becomes a module in each context that uses it.
  void noteLibrary(void *Handle, const void *Image);
  void noteModuleOf(void *Handle, uint64_t ContextId, CUmodule Home);
  bool hasLibraries() const { return HasLibraries; }
  /// The program is about to unload a module or a library.
  void noteUnload(void *Handle);

  /// An object from gpubounds-nvcc has registered a kernel with its cudart,
  /// which loads it unseen.
  void noteStub(const Module &In, const abi::NvccStub &Stub);
  bool hasStub(const Module &In, std::string_view Symbol);
  void forget(const Module &M);

  struct Found {
    CUmodule Companion = nullptr; ///< Null if the kernel can have none.
    /// Its object tells when it goes.
    bool IsWatched = false;
    /// It must be asked for again at the kernel's first launch.
    bool IsProvisional = false;
  };
  /// Makes and loads it when it is first asked for, which may take seconds. The
  /// context must be current.
  Found of(uint64_t ContextId, CUmodule Home, CUfunction Function,
           const char *Symbol, bool IsLaunched);

private:
  struct Entry {
    CUmodule Companion = nullptr;
    bool IsMade = false, IsIdle = false, WasPutOff = false;
  };
  struct Original {
    uint64_t ContextId = 0;
    std::shared_ptr<ForeignCode> Image;
    std::mutex Lock;
    std::map<std::string, Entry> BySymbol;
  };
  struct Library {
    std::shared_ptr<ForeignCode> Image;
    std::set<std::pair<uint64_t, CUmodule>> Homes;
  };
  struct Registered {
    const Module *In;
    abi::NvccStub Stub;
  };

  /// The lock must be held.
  void addOriginal(uint64_t ContextId, CUmodule Home,
                   std::shared_ptr<ForeignCode> Image);
  /// Whether an object has registered \p Function.
  bool adopt(uint64_t ContextId, CUmodule Home, CUfunction Function,
             const char *Symbol);
  CUmodule make(Original &Known, CUmodule Home, CUfunction Function,
                const char *Symbol, bool MustNotWait) const;
  /// Else it sets the problem.
  CUmodule load(CompanionReply &Made, CUmodule Home) const;

  const Driver &Cuda;
  const CompanionStore &Store;
  Modules &Code;
  std::mutex Lock;
  std::map<CUmodule, std::shared_ptr<Original>> Originals;
  std::map<void *, Library> Libraries;
  std::multimap<std::string_view, Registered> Stubs;
  /// Of each module that cudart has loaded unseen, the object that led to it.
  std::map<CUmodule, const Module *> Adopted;
  std::atomic<bool> HasLibraries{false};
  /// Companions that were made ahead, of kernels that have not been launched.
  std::atomic<unsigned> NumIdle{0};
};

} // namespace gpubounds
