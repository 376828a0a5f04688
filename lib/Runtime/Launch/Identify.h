// Stage 1 of a launch: from whatever the program calls a kernel to its
// CUfunction, and from that to its descriptor.
#pragma once

#include "Runtime/Launch/Contexts.h"

namespace gpubounds {

struct Identity {
  CUfunction Function = nullptr;
  LoadedKernel *Loaded = nullptr; ///< Null if it cannot be checked.
  std::string Name;
  /// An instrumented object has registered it, and tells when it goes.
  bool IsRegistered = false;
};

class KernelFinder {
public:
  KernelFinder(const Driver &Cuda, Modules &Code) : Cuda(Cuda), Code(Code) {}

  /// \p In must be current.
  Identity identify(Context &In, const KernelName &Given) const;
  /// The id of the context in which \p Given would run, if there can be one.
  std::optional<uint64_t> contextFor(const KernelName &Given) const;

private:
  const Module *ownerOf(const KernelName &Given) const {
    return Code.owner(Given.Handle, static_cast<const Module *>(Given.Caller));
  }
  CUfunction ownFunction(const Module &Owner, const char *Symbol) const;
  CUfunction functionOf(const KernelName &Given, const char *&Symbol) const;

  const Driver &Cuda;
  Modules &Code;
};

/// Gives \p Request a list of arguments, if it has them in one buffer. False if
/// the driver will refuse it.
bool findArguments(const Kernel &K, LaunchRequest &Request,
                   std::vector<void *> &Unpacked);

} // namespace gpubounds
