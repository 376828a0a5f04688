// Which objects a pointer in a clean copy may have been made from.
#pragma once

#include "Analysis/Signature.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace gpubounds {

/// How a pointer follows from an earlier value.
struct Derivation {
  enum : uint8_t {
    Root,    ///< It is where an object is first seen.
    Same,    ///< A cast of From.
    Indexed, ///< A GEP on From.
    Rebuilt, ///< From became the integer Before, and After became the pointer.
    Merged,  ///< A phi or a select.
  } Kind = Root;
  llvm::Value *From = nullptr;
  llvm::Value *Before = nullptr, *After = nullptr;
};

struct Origins {
  llvm::SmallVector<unsigned, 2> Objects;
  /// Why one origin is not known. Empty if all are.
  llvm::StringRef Unknown;
};

/// By object and type, the pointers whose distance is stored there.
using Distances = llvm::DenseMap<std::pair<llvm::Value *, llvm::Type *>,
                                 llvm::SmallVector<llvm::Value *, 2>>;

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
  bool hopsBetweenObjects(llvm::Value *Base, llvm::Value *Offset);
  llvm::Value *addressIn(llvm::Value *Integer, unsigned Depth);
  std::optional<Object> describe(llvm::Value *Root);
  std::optional<Object> describeLoaded(llvm::Value *Root);

  Signature &Params;
  /// Further pointer parameters have no room for bounds, and are looked up.
  unsigned BuffersLeft;
  Distances Kept;
  std::vector<Object> Objects;
  std::vector<llvm::Value *> Roots;
  llvm::DenseMap<llvm::Value *, std::optional<unsigned>> ObjectAt;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Heads;
  llvm::DenseMap<llvm::Value *, Origins> KnownOrigins;
};

/// Whether \p V is a call of the device's own malloc.
bool isDeviceMalloc(const llvm::Value &V);

/// The pointers between which a phi or a select chooses.
llvm::SmallVector<llvm::Value *, 4> mergedValues(llvm::Value *Merge);

} // namespace gpubounds
