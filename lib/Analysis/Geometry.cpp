#include "Analysis/Geometry.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace gpubounds {

unsigned requiredThreads(const Function &Kernel, unsigned Axis) {
  SmallVector<StringRef, 3> Sizes;
  SplitString(Kernel.getFnAttribute("nvvm.reqntid").getValueAsString(), Sizes,
              ",");
  unsigned Size = !Sizes.empty();
  return Axis >= Sizes.size() || to_integer(Sizes[Axis], Size) ? Size : 0;
}

std::optional<Input> dimensionReadBy(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  if (!Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return std::nullopt;
  auto [Register, Axis] = Name.split('.');
  for (auto [Known, Kind] : {std::pair("tid", InputKind::ThreadIdx),
                             std::pair("ctaid", InputKind::BlockIdx),
                             std::pair("ntid", InputKind::BlockDim),
                             std::pair("nctaid", InputKind::GridDim)})
    if (Register == Known && (Axis == "x" || Axis == "y" || Axis == "z"))
      return Input{Kind, uint32_t(Axis[0] - 'x')};
  return std::nullopt;
}

bool isFixedRegister(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call &&
         (dimensionReadBy(V) ||
          is_contained({Intrinsic::nvvm_read_ptx_sreg_warpsize,
                        Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size},
                       Call->getIntrinsicID()));
}

} // namespace gpubounds
