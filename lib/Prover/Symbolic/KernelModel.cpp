#include "Prover/Symbolic/KernelModel.h"
#include "Analysis/Bounds.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Geometry.h"
#include "Normalize/Marks.h"
#include "Prover/Symbolic/ExactEncoder.h"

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

class KernelEncoder : public ExactEncoder {
public:
  KernelEncoder(KernelAccesses &Kernel, Logic &L)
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

/// The algebra for one access's bounds.
struct ExactOffsets {
  KernelAccesses &Kernel;
  ExactEncoder &Exact;
  Logic &L;
  const BasicBlock *In;
  ExprId IsExact = L.truth(true);

  ExprId take(ExactEncoder::Number N) {
    IsExact = L.both(IsExact, N.IsExact);
    return N.Value;
  }
  ExprId constant(Wide Value) { return L.constant(Value); }
  ExprId sub(ExprId Left, ExprId Right) { return L.sub(Left, Right); }
  ExprId read(Value *V, bool IsSigned) {
    return take(Exact.read(V, IsSigned, In));
  }
  Window<ExprId> objectWindow(const Access &A) {
    unsigned Index = A.From.Objects[0];
    return windowOf(Kernel.Pointers.objects()[Index], Index, L);
  }
  ExprId offsetOf(const Access &A, Value *Pointer) {
    Value *Root = Kernel.Pointers.rootOf(A.From.Objects[0]);
    auto *Made = dyn_cast<Instruction>(Root);
    ExprId Address = take(Exact.number(Pointer, In));
    return L.sub(Address,
                 Exact.number(Root, Made ? Made->getParent() : In).Value);
  }
};

} // namespace

void addModel(KernelAccesses &Accesses, Kernel &K,
              function_ref<bool(const Access &)> IsWanted) {
  constexpr size_t MostBlocks = 1000, LargestModel = 5000;
  SmallVector<size_t> Wanted;
  for (auto [Index, A, S] : enumerate(Accesses.All, K.Sites))
    if (S.Result != Verdict::Proved && A.isCheckable() &&
        A.From.Objects.size() == 1 &&
        isSizedAtLaunch(K.Objects[A.From.Objects[0]].Kind) && A.fixedLength() &&
        IsWanted(A))
      Wanted.push_back(Index);
  if (Wanted.empty() || Accesses.Clean.size() > MostBlocks)
    return;

  Logic L, Kept;
  KernelEncoder Exact(Accesses, L);
  Exact.run(Accesses.Clean);
  Rewriter Keep(Kept, L.all(), [&](Input In) { return Kept.input(In); });
  for (size_t Index : Wanted) {
    const Access &A = Accesses.All[Index];
    ExactEncoder::Truth Reach = Exact.makes(A);
    // A round that always faults says nothing of launches that end before it.
    if (isPeeled(*A.First))
      Reach.May = L.truth(true);
    // One window at a time, as another may not be known exactly.
    auto ModelIn = [&](ArrayRef<SubObject> Part) -> std::optional<SiteModel> {
      Access Alone = A;
      Alone.Within.assign(Part);
      ExactOffsets Numbers{Accesses, Exact, L, A.First->getParent()};
      AccessBounds<ExprId> Bounds = boundsOf(Alone, Numbers);
      ExprId Must = L.both(Reach.Must, Numbers.IsExact);
      if (L.asConstant(Must) == -1 || Kept.all().size() > LargestModel)
        return std::nullopt;
      const Window<ExprId> &Own = Bounds.Windows.back();
      SiteModel M{Keep(Must), Keep(Reach.May),
                  Keep(L.sub(Bounds.Offset, Own.Start)), A.From.Objects[0],
                  *A.fixedLength()};
      if (!Part.empty())
        M.PartBytes = Keep(Own.After);
      return M;
    };
    Site &S = K.Sites[Index];
    S.Model = ModelIn({});
    for (auto [Part, Described] : zip(A.Within, S.Parts))
      Described.Model = ModelIn(Part);
  }
  K.Model = Kept.all();
}

} // namespace gpubounds
