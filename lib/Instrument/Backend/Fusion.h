// Makes a variant round as its original does. Of a * b + c * d the back end
// fuses one product, and which one depends on an order that checks change.
#pragma once

#include "llvm/IR/Module.h"

namespace gpubounds {

/// For after the optimiser. Where the back end will fuse a product and a sum in
/// a kernel or a function, this fuses the same ones in its checked copies.
/// If it \p FusesUnmarked, a product needs no contract flag, as at expf's end.
void fuseLikeOriginals(llvm::Module &M, bool FusesUnmarked);

} // namespace gpubounds
