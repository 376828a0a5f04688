// The instrumented translation units that are loaded, and their descriptors.
#pragma once

#include "Format/Abi.h"
#include "Format/Descriptor.h"

#include <list>
#include <mutex>
#include <set>
#include <unordered_map>

namespace gpubounds {

/// A module's code for one GPU architecture.
struct Image {
  uint64_t Id = 0;
  Descriptor Described;
  std::unordered_map<std::string_view, const Kernel *> BySymbol;
  size_t NumCounters = 0;
};

struct Module {
  abi::ModuleRecord Record;
  uint64_t Serial; ///< Unlike its address, this is never used again.
  std::unordered_map<const void *, const char *> Symbols;
  std::unordered_map<std::string_view, const void *> Stubs;
};

class Modules {
public:
  Module &add(const abi::ModuleRecord &Record);
  void remove(const Module &M);

  /// The module that has the kernel with the stub \p Function, or null. Many
  /// may have a template's; then it is \p Preferred.
  const Module *owner(const void *Function, const void *Preferred);
  /// Each module that has a kernel named \p Symbol.
  std::vector<const Module *> withSymbol(std::string_view Symbol);
  /// The images of all modules, and all that have been met.
  std::vector<const Image *> images();
  /// The stub of some kernel that may call a checked function that calls
  /// another, or null.
  const void *recursiveKernel();
  /// Null if \p Encoded cannot be read, or is empty and \p Id is not known yet.
  const Image *image(uint64_t Id, std::string_view Encoded = {});
  /// Whether any code with checks has been loaded.
  bool hasAny();
  /// Says, once for each \p Problem, that some kernels run unchecked.
  void warnOnce(const std::string &Problem);
  /// The same for a program that may well be right to do what it does.
  void noteOnce(const std::string &Fact);
  /// Decoded when first asked for. Images stay, since reports may need them.
  std::vector<const Image *> imagesOf(const Module &M);

private:
  std::recursive_mutex Lock;
  std::list<Module> Loaded;
  uint64_t NumAdded = 0;
  std::unordered_map<uint64_t, std::optional<Image>> Images;
  std::set<std::string> Problems; ///< Each is told once.
};

} // namespace gpubounds
