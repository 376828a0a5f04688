// As an intrinsic, a shuffle is known to pass values only within its warp. A
// loop that has one can then get a fast copy.
#include "Frontend/Ptx/Instructions.h"

using namespace llvm;

namespace gpubounds::ptx {

/// shfl.sync.down.b32 d|p, a, b, c, mask
bool liftShuffle(const Statement &S, Frame &F) {
  StringRef Mode = S.Text;
  if (!Mode.consume_front("shfl.sync.") || !Mode.consume_back(".b32") ||
      !is_contained({"up", "down", "bfly", "idx"}, Mode) || S.Guard ||
      S.Operands.size() != 5)
    return false;
  SmallVector<Value *> Arguments;
  for (unsigned Index : {4, 1, 2, 3})
    Arguments.push_back(F.read(S.Operands[Index], 32));
  if (is_contained(Arguments, nullptr))
    return false;
  const Operand &Target = S.Operands[0];
  bool IsPair = Target.Kind == Operand::Pair;
  Value *Result = F.B.CreateIntrinsic(
      Intrinsic::lookupIntrinsicID(
          ("llvm.nvvm.shfl.sync." + Mode + (IsPair ? ".i32p" : ".i32")).str()),
      Arguments);
  if (!IsPair)
    F.write(Target, Result);
  for (auto [Index, Part] : enumerate(Target.Parts))
    if (IsPair)
      F.write(Part, F.B.CreateExtractValue(Result, Index));
  return true;
}

} // namespace gpubounds::ptx
