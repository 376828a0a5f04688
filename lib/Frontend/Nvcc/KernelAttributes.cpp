#include "Analysis/Signature.h"
#include "Frontend/Nvcc/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral Prefix = "gpubounds.nvcc.",
                        ClusterSize = "nvvm.cluster_dim",
                        BlocksAreClusters = "nvvm.blocksareclusters";
// A member of an entry in llvm.global.annotations.
constexpr unsigned EntryArguments = 4;

static Expected<SmallVector<std::string, 3>> numbersIn(Constant &Entry) {
  SmallVector<std::string, 3> Numbers;
  auto *Holder = dyn_cast<GlobalVariable>(
      Entry.getOperand(EntryArguments)->stripPointerCasts());
  for (unsigned I = 0; Holder; ++I) {
    Constant *Argument = Holder->getInitializer()->getAggregateElement(I);
    if (!Argument)
      break;
    auto *Number = dyn_cast<ConstantInt>(Argument);
    if (I == 3 || !Number || Number->isZero() ||
        Number->getValue().getActiveBits() > 31)
      return createStringError("takes up to three positive integers");
    Numbers.push_back(utostr(Number->getZExtValue()));
  }
  return Numbers;
}

/// The number after \p Before in an attribute of \p F.
static unsigned versionIn(const Function &F, StringRef Attribute,
                          StringRef Before) {
  unsigned Version = 0;
  F.getFnAttribute(Attribute)
      .getValueAsString()
      .rsplit(Before)
      .second.consumeInteger(10, Version);
  return Version;
}

static Error apply(Function &Kernel, StringRef Keyword, Constant &Entry) {
  Expected<SmallVector<std::string, 3>> Numbers = numbersIn(Entry);
  if (!Numbers)
    return Numbers.takeError();
  if (!isKernel(Kernel))
    return createStringError("is only for a __global__ function");
  if (Keyword == "__maxnreg__") {
    Kernel.addFnAttr("nvvm.maxnreg", join(*Numbers, ","));
    return Error::success();
  }
  // The back end would drop them.
  if (versionIn(Kernel, "target-cpu", "sm_") < 90)
    return createStringError("needs sm_90 or later");
  // Zeros leave a cluster's size to the launch.
  Numbers->resize(3, Numbers->empty() ? "0" : "1");
  if (Keyword == "__cluster_dims__") {
    Kernel.addFnAttr(ClusterSize, join(*Numbers, ","));
    return Error::success();
  }
  if (versionIn(Kernel, "target-features", "+ptx") < 90)
    return createStringError("needs CUDA 13, and --cuda-feature=+ptx90");
  Kernel.addFnAttr("nvvm.reqntid", join(*Numbers, ","));
  Kernel.addFnAttr(BlocksAreClusters);
  if (!Kernel.hasFnAttribute(ClusterSize))
    Kernel.addFnAttr(ClusterSize, "1,1,1");
  return Error::success();
}

PreservedAnalyses applyKernelAttributes(Module &M) {
  if (!M.getNamedGlobal("llvm.global.annotations"))
    return PreservedAnalyses::all();
  takeAnnotations(
      M, Prefix, [&](Function &F, StringRef Keyword, Constant &Entry) {
        if (Error Failure =
                F.isDeclaration() ? Error::success() : apply(F, Keyword, Entry))
          M.getContext().emitError("gpubounds: " + Keyword + " of " +
                                   demangle(F.getName()) + " " +
                                   toString(std::move(Failure)));
      });
  return PreservedAnalyses::none();
}

} // namespace gpubounds
