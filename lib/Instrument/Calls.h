// Carries checking across the calls that are not inlined.
#pragma once

#include "Instrument/Checks/Offsets.h"

namespace gpubounds {

/// Sends a variant's calls to the checked copies of their functions.
class CallRedirector {
public:
  /// It works out the positions at once, before checks change the code.
  CallRedirector(KernelVariant &Variant, OffsetBuilder &Offsets);
  void run();

private:
  struct Redirection {
    llvm::CallInst *Call;
    llvm::SmallVector<llvm::WeakTrackingVH> Positions;
  };

  KernelVariant &Variant;
  llvm::SmallVector<Redirection> Redirections;
};

/// Checked copies have larger frames. So \p Checked runs \p Original instead,
/// once the stack that the runtime added for them is used up.
void limitStack(llvm::Function &Checked, llvm::Function &Original);

/// Replaces the body of \p Checked by a call of \p Original.
void forwardToOriginal(llvm::Function &Checked, llvm::Function &Original);

/// Defines the checked copy of a function of another file, for the case that
/// that file is built without the plugin.
void defineWeakStandIn(llvm::Function &Original);

} // namespace gpubounds
