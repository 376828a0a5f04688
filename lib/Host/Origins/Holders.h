// Finds the memory in which host code can be seen to keep pointers. A holder is
// a local variable of any type, or what a pointer parameter leads to.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Argument;
class CallBase;
class Function;
class Use;
class Value;
} // namespace llvm

namespace gpubounds {

/// The worst that code does with an address.
enum class Effect : uint8_t {
  Reads,
  Writes,
  Unknown, ///< It goes to a function that cannot be read, and may keep it.
  Keeps,   ///< It may be written through at any later time.
};

class Holders {
public:
  /// The one that \p Address is certain to lie in, or null.
  llvm::Value *holderAt(llvm::Value *Address);
  /// Those of any address in \p Holder that may write there.
  llvm::SmallVector<llvm::Use *> writesTo(llvm::Value &Holder);
  Effect effectOn(llvm::Value &Holder);
  Effect effectOf(llvm::Use &Address);

  /// The launches' lists of arguments, through which nothing is written.
  llvm::DenseSet<const llvm::Value *> Lists;

private:
  llvm::SmallVector<llvm::Use *> usesOf(llvm::Value &Holder);
  /// The address from which \p Address is made in one step, or null.
  llvm::Value *sourceOf(llvm::Value *Address);
  /// The parameter into which its result points, as an accessor's does, or
  /// null.
  llvm::Argument *returnedBy(llvm::Function &F);

  llvm::DenseMap<llvm::Value *, Effect> Effects;
  llvm::DenseMap<llvm::Function *, llvm::Argument *> Returned;
  /// Those whose result may lie in a holder, but is not certain to.
  llvm::DenseSet<const llvm::Function *> MayReturnAddress;
  unsigned Depth = 0;
};

/// Null if the function that \p Call calls is not known, or has no such one.
llvm::Argument *parameterFor(llvm::CallBase &Call, unsigned Argument);

} // namespace gpubounds
