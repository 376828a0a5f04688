// Which objects a pointer in a clean copy may have been made from.
#pragma once

#include "Analysis/Addresses.h"
#include "Analysis/Escapes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace gpubounds {

/// How a pointer follows from an earlier value.
struct Derivation {
  enum : uint8_t {
    Root,    ///< It is where an object is first seen.
    Same,    ///< A cast of From.
    Indexed, ///< A GEP on From.
    Rebuilt, ///< From became an integer, which became After and the pointer.
    Merged,  ///< A phi or a select.
  } Kind = Root;
  llvm::Value *From = nullptr;
  llvm::Value *After = nullptr;
  /// For a root that is a GEP by the distance between two arguments, those. If
  /// they lie in one buffer, it is Indexed after all.
  llvm::Value *Ends[2] = {};
};

struct Origins {
  llvm::SmallVector<unsigned, 2> Objects;
  /// Why one origin is not known. Empty if all are.
  llvm::StringRef Unknown;
};

class Provenance {
public:
  Provenance(llvm::Function &Clean, Signature &Params);

  Derivation derivationOf(llvm::Value *Pointer);
  /// The object that starts, or for a buffer is entered, at \p Root.
  std::optional<unsigned> objectAt(llvm::Value *Root);
  Origins originsOf(llvm::Value *Pointer);

  bool isRootOf(llvm::Value *V, const Origins &From) const {
    std::optional<unsigned> Found = ObjectAt.lookup(V);
    return Found && llvm::is_contained(From.Objects, *Found);
  }

  /// In the order in which they were met.
  const std::vector<Object> &objects() const { return Objects; }
  /// One of the values for which objectAt gives \p Object.
  llvm::Value *rootOf(unsigned Object) const { return Roots[Object]; }

private:
  /// The root, phi or select that \p Pointer follows from.
  llvm::Value *headOfChain(llvm::Value *Pointer);
  Derivation derive(llvm::Value *Pointer);
  std::optional<Object> describe(llvm::Value *Root);
  std::optional<Object> describeLoaded(llvm::Value *Root);

  Signature &Params;
  /// Further pointer parameters have no room for bounds, and are looked up.
  unsigned BuffersLeft;
  IntegerAddresses Addresses;
  EscapedVariables Escaped;
  llvm::DenseMap<llvm::Value *, Derivation> Derivations;
  std::vector<Object> Objects;
  std::vector<llvm::Value *> Roots;
  llvm::DenseMap<llvm::Value *, std::optional<unsigned>> ObjectAt;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Heads;
  llvm::DenseMap<llvm::Value *, Origins> KnownOrigins;
};

/// Whether \p V is a call of the device's own malloc.
bool isDeviceMalloc(const llvm::Value &V);

} // namespace gpubounds
