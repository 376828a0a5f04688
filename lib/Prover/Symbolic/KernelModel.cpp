#include "Prover/Symbolic/KernelModel.h"
#include "Analysis/CallEffects.h"
#include "Normalize/Peeling.h"
#include "Prover/Symbolic/ExactEncoder.h"
#include "Prover/Symbolic/SoundEncoder.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {
namespace {

/// The axis on which \p V is blockIdx * blockDim + threadIdx.
std::optional<uint32_t> globalIndexAxis(Value *V) {
  Value *A, *B, *C;
  if (!match(V, m_c_Add(m_Mul(m_Value(A), m_Value(B)), m_Value(C))))
    return std::nullopt;
  std::optional<Input> Block = dimensionReadBy(A), Size = dimensionReadBy(B),
                       Thread = dimensionReadBy(C);
  if (!Block || !Size || !Thread)
    return std::nullopt;
  if (Block->Kind == InputKind::BlockDim)
    std::swap(Block, Size);
  if (Block->Kind != InputKind::BlockIdx || Size->Kind != InputKind::BlockDim ||
      Thread->Kind != InputKind::ThreadIdx || Block->Index != Size->Index ||
      Size->Index != Thread->Index)
    return std::nullopt;
  return Thread->Index;
}

class KernelTranslator : public ExactEncoder {
public:
  KernelTranslator(KernelAccesses &Kernel, Logic &L)
      : ExactEncoder(Kernel.Clean, L), Kernel(Kernel) {}

private:
  std::optional<Number> input(Value *V) override {
    if (std::optional<unsigned> Index = Kernel.Params.fieldOf(V))
      return exact(L.input({InputKind::Field, *Index}));
    if (std::optional<uint32_t> Axis = globalIndexAxis(V))
      return exact(L.input({InputKind::GlobalIdx, *Axis}));
    if (std::optional<Input> Register = dimensionReadBy(V))
      return exact(L.input(*Register));
    // Any address will do that is not null and is apart from the others.
    if (isa<GlobalVariable, AllocaInst, Argument>(V) &&
        V->getType()->isPointerTy())
      if (std::optional<unsigned> Index = Kernel.Pointers.objectAt(V))
        return exact(L.constant((*Index + 1) * pow2(48)));
    return std::nullopt;
  }

  Number unknown(unsigned) override { return {L.constant(0), L.truth(false)}; }

  bool falls(const Instruction &I) const override {
    const auto *Call = dyn_cast<CallBase>(&I);
    return !Call || surelyReturns(*Call);
  }

  KernelAccesses &Kernel;
};

} // namespace

void addModel(KernelAccesses &Accesses, Kernel &K,
              function_ref<bool(const Access &)> IsWanted) {
  constexpr size_t MostBlocks = 1000, LargestModel = 5000;
  SmallVector<size_t> Wanted;
  for (auto [Index, A, S] : enumerate(Accesses.All, K.Sites))
    if (S.Result != Verdict::Proved && A.isCheckable() &&
        A.From.Objects.size() == 1 &&
        K.Objects[A.From.Objects[0]].Kind < ObjectKind::Loaded &&
        A.fixedLength() && IsWanted(A))
      Wanted.push_back(Index);
  if (Wanted.empty() || Accesses.Clean.size() > MostBlocks)
    return;

  Logic L, Kept;
  KernelTranslator Exact(Accesses, L);
  Exact.run(Accesses.Clean);
  Rewriter Keep(Kept, L.all(), [&](Input In) { return Kept.input(In); });
  for (size_t Index : Wanted) {
    const Access &A = Accesses.All[Index];
    Value *Root = Accesses.Pointers.rootOf(A.From.Objects[0]);
    ExactEncoder::Number Address =
        Exact.number(A.Pointer, A.First->getParent());
    ExactEncoder::Truth Reach = Exact.reaches(*A.First);
    ExprId Must = L.both(Reach.Must, Address.IsExact);
    if (L.asConstant(Must) == -1 || Kept.all().size() > LargestModel)
      continue;
    // A round that always faults says nothing of launches that end before it.
    if (isPeeled(*A.First))
      Reach.May = L.truth(true);
    ExprId Base = Exact
                      .number(Root, isa<Instruction>(Root)
                                        ? cast<Instruction>(Root)->getParent()
                                        : A.First->getParent())
                      .Value;
    K.Sites[Index].Model = {Keep(Must), Keep(Reach.May),
                            Keep(L.sub(Address.Value, Base)), A.From.Objects[0],
                            *A.fixedLength()};
  }
  K.Model = Kept.all();
}

} // namespace gpubounds
