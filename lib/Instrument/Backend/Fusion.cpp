#include "Instrument/Backend/Fusion.h"
#include "Format/Descriptor.h"
#include "Instrument/Backend/Registers.h"
#include "Instrument/Versioning/ExactCopy.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// Tells source positions apart, and is the same in each copy of a function.
using Place = uint64_t;
constexpr Place NoProduct = 0, Anywhere = 1;

/// Innermost first.
SmallVector<const DILocation *> framesOf(const Instruction &I) {
  SmallVector<const DILocation *> Frames;
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    Frames.push_back(At);
  return Frames;
}

size_t callsTo(const Instruction &I) {
  return std::max<size_t>(framesOf(I).size(), 1) - 1;
}

/// As if the outermost \p Calls had not been inlined.
Place placeOf(const Instruction &I, size_t Calls = 0) {
  SmallVector<const DILocation *> Frames = framesOf(I);
  hash_code Hash = Anywhere;
  for (const DILocation *At : drop_end(Frames, std::min(Calls, Frames.size())))
    Hash =
        hash_combine(Hash, At->getFilename(), At->getLine(), At->getColumn());
  return Hash;
}

Instruction *asProduct(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  return I && I->getOpcode() == Instruction::FMul ? I : nullptr;
}

/// Looks through phis of copies of one product, as after a fast copy or in the
/// exact copy. Where a read is skipped, the product has become a constant.
Instruction *productBehind(Value *V) {
  constexpr size_t MostValues = 256;
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(V);
  Instruction *Found = nullptr;
  for (size_t Next = 0; Next != Sources.size(); ++Next) {
    if (Next == MostValues)
      return nullptr;
    if (auto *Phi = dyn_cast<PHINode>(Sources[Next])) {
      Sources.insert_range(Phi->operand_values());
    } else if (!isa<Constant>(Sources[Next])) {
      Instruction *Copy = asProduct(Sources[Next]);
      if (!Copy || (Found && placeOf(*Found) != placeOf(*Copy)))
        return nullptr;
      Found = Copy;
    }
  }
  return Found;
}

/// \p Product is one that productBehind accepts.
Value *factorOf(Value *Product, unsigned Index,
                DenseMap<PHINode *, PHINode *> &Made) {
  if (isa<Constant>(Product))
    return Index == 0 ? Product : ConstantFP::get(Product->getType(), 1);
  auto *Phi = dyn_cast<PHINode>(Product);
  if (!Phi)
    return cast<Instruction>(Product)->getOperand(Index);
  if (PHINode *Known = Made.lookup(Phi))
    return Known;
  PHINode *Factor = Made[Phi] = cast<PHINode>(Phi->clone());
  Factor->dropPoisonGeneratingFlags();
  Factor->insertBefore(Phi->getIterator());
  for (Use &Incoming : Factor->incoming_values())
    Incoming.set(factorOf(Incoming, Index, Made));
  return Factor;
}

Value *factorOf(Value *Product, unsigned Index) {
  DenseMap<PHINode *, PHINode *> Made;
  return factorOf(Product, Index, Made);
}

void fuse(Instruction &Sum, unsigned Operand) {
  IRBuilder<> B(&Sum);
  B.setFastMathFlags(Sum.getFastMathFlags());
  Value *Left = factorOf(Sum.getOperand(Operand), 0),
        *Right = factorOf(Sum.getOperand(Operand), 1),
        *Addend = Sum.getOperand(1 - Operand);
  if (Sum.getOpcode() == Instruction::FSub) {
    Value *&Subtracted = Operand == 0 ? Addend : Left;
    Subtracted = B.CreateFNeg(Subtracted);
  }
  Sum.replaceAllUsesWith(B.CreateFMA(Left, Right, Addend));
}

void keepApart(Instruction &Sum) {
  IRBuilder<> B(&Sum);
  for (Use &Operand : Sum.operands())
    if (asProduct(Operand))
      Operand.set(B.CreateArithmeticFence(Operand, Operand->getType()));
}

/// The sums of a function that may be fused.
class Sums {
public:
  explicit Sums(Function &F) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (Instruction &I : *Block)
        if (asProduct(&I))
          Order.try_emplace(&I, Order.size());
        else if (isFusable(I))
          All.push_back(&I);
  }

  ArrayRef<Instruction *> all() const { return All; }

  /// The places of a sum and of its two products.
  using Key = std::tuple<Place, Place, Place>;

  /// Also gives the operand that comes first in the key.
  std::pair<Key, unsigned> keyOf(Instruction &Sum, size_t Calls = 0) const {
    Instruction *Products[] = {productBehind(Sum.getOperand(0)),
                               productBehind(Sum.getOperand(1))};
    auto Rank = [&](unsigned Operand) -> std::pair<Place, unsigned> {
      if (!Products[Operand])
        return {NoProduct, 0};
      // A lone product needs no place, and loses it when it leaves a loop.
      if (!Products[1 - Operand])
        return {Anywhere, 0};
      // The products of a macro share one place.
      return {placeOf(*Products[Operand], Calls),
              Order.lookup(Products[Operand])};
    };
    unsigned First = Sum.isCommutative() && Rank(1) < Rank(0);
    return {{hash_combine(placeOf(Sum, Calls), Sum.getOpcode()),
             Rank(First).first, Rank(1 - First).first},
            First};
  }

  static bool hasProducts(Instruction &Sum) {
    return all_of(Sum.operand_values(),
                  [](Value *Operand) { return productBehind(Operand); });
  }

  /// The places of a sum that has two products, and of one of those.
  static Key halfKeyOf(Instruction &Sum, unsigned Operand, size_t Calls = 0) {
    return {hash_combine(placeOf(Sum, Calls), Sum.getOpcode(),
                         Sum.isCommutative() ? 2 : Operand),
            placeOf(*productBehind(Sum.getOperand(Operand)), Calls), Anywhere};
  }

  /// Which operand of each sum the back end fuses. It follows NVPTXIRPeephole
  /// and then DAGCombiner.
  DenseMap<Instruction *, unsigned> predictFusions(bool FusesUnmarked) const {
    DenseMap<Instruction *, unsigned> Fused;
    for (Instruction *Sum : All)
      for (unsigned Operand : {0, 1})
        if (Instruction *Product = asProduct(Sum->getOperand(Operand));
            Product && Product->hasOneUse() && Product->hasAllowContract())
          Fused.try_emplace(Sum, Operand);

    constexpr unsigned Never = UINT_MAX;
    DenseMap<Value *, unsigned> UsesLeft;
    for (Instruction *Sum : reverse(All)) {
      auto Uses = [&](unsigned Operand) {
        Instruction *Product = asProduct(Sum->getOperand(Operand));
        if (!Product || Product->getParent() != Sum->getParent() ||
            !(FusesUnmarked || Product->hasAllowContract()))
          return Never;
        auto [It, IsNew] = UsesLeft.try_emplace(Product);
        return IsNew ? It->second = Product->getNumUses() : It->second;
      };
      unsigned Operand = Uses(1) < Uses(0);
      if (Uses(Operand) != Never && Fused.try_emplace(Sum, Operand).second)
        --UsesLeft[Sum->getOperand(Operand)];
    }
    return Fused;
  }

private:
  static bool isFusable(const Instruction &I) {
    return (I.getOpcode() == Instruction::FAdd ||
            I.getOpcode() == Instruction::FSub) &&
           I.hasAllowContract() &&
           (I.getType()->isFloatTy() || I.getType()->isDoubleTy());
  }

  SmallVector<Instruction *> All;
  DenseMap<const Instruction *, unsigned> Order;
};

/// What the back end does with the sums of some original functions.
class Choices {
public:
  /// With \p IgnoresCalls, all the inlined copies of a sum count as one.
  void learn(Function &Original, bool FusesUnmarked,
             bool IgnoresCalls = false) {
    Sums Given(Original);
    auto Fused = Given.predictFusions(FusesUnmarked);
    for (Instruction *Sum : Given.all()) {
      size_t Calls = IgnoresCalls ? callsTo(*Sum) : 0;
      auto [Key, First] = Given.keyOf(*Sum, Calls);
      std::optional<unsigned> Choice;
      if (auto It = Fused.find(Sum); It != Fused.end())
        Choice = It->second ^ First;
      IsEverFused[placeOf(*Sum, Calls)] |= Choice.has_value();
      note(Key, Choice);
      for (unsigned Operand : {0, 1})
        if (Sums::hasProducts(*Sum))
          note(Sums::halfKeyOf(*Sum, Operand, Calls),
               Choice ? std::optional(*Choice ^ First ^ Operand)
                      : std::nullopt);
    }
  }

  /// False if no original has a sum in that place.
  bool apply(const Sums &Own, Instruction &Sum, size_t Calls) const {
    auto It = IsEverFused.find(placeOf(Sum, Calls));
    if (It == IsEverFused.end())
      return false;
    auto [Key, First] = Own.keyOf(Sum, Calls);
    if (!It->second)
      keepApart(Sum);
    else if (std::optional<unsigned> Choice = FusedInKey.lookup(Key))
      fuse(Sum, *Choice ^ First);
    else if (!FusedInKey.contains(Key) && Sums::hasProducts(Sum))
      fuseByOneProduct(Sum, Calls);
    return true;
  }

private:
  void note(const Sums::Key &Key, std::optional<unsigned> Choice) {
    auto &Known = FusedInKey.try_emplace(Key, Choice).first->second;
    if (Known != Choice)
      Known.reset();
  }

  /// A product that is merged with another, or moved, loses its place.
  void fuseByOneProduct(Instruction &Sum, size_t Calls) const {
    for (unsigned Operand : {0, 1})
      if (std::optional<unsigned> Choice =
              FusedInKey.lookup(Sums::halfKeyOf(Sum, Operand, Calls)))
        return fuse(Sum, *Choice ^ Operand);
  }

  /// Empty where the copies of a sum disagree.
  DenseMap<Sums::Key, std::optional<unsigned>> FusedInKey;
  DenseMap<Place, bool> IsEverFused;
};

void imitate(Function &Copy, const Choices &InOriginal,
             const Choices &InCallees, const Choices &InAnyCall) {
  Sums Own(Copy);
  SmallVector<WeakTrackingVH> MaybeReplaced;
  for (Instruction *Sum : Own.all()) {
    bool IsKnown = InOriginal.apply(Own, *Sum, 0);
    // A copy has inlined what its original may still call.
    for (size_t Calls = 1; !IsKnown && Calls < framesOf(*Sum).size(); ++Calls)
      IsKnown = InCallees.apply(Own, *Sum, Calls);
    // The original may have one result for two calls.
    if (!IsKnown)
      InAnyCall.apply(Own, *Sum, callsTo(*Sum));
    MaybeReplaced.emplace_back(Sum);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(MaybeReplaced);
}

} // namespace

void fuseLikeOriginals(Module &M, bool FusesUnmarked) {
  Choices InCallees;
  MapVector<Function *, SmallVector<Function *, 2>> CopiesOf;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (Function *Original = originalOf(F)) {
      CopiesOf[Original].push_back(&F);
      if (Function *Exact = exactCopyOf(F))
        CopiesOf[Original].push_back(Exact);
    }
    if (F.hasKernelCallingConv() || F.getName().starts_with("__gpubounds"))
      continue;
    InCallees.learn(F, FusesUnmarked);
    if (Function *Checked = M.getFunction(checkedFunctionSymbol(F.getName()));
        Checked && !Checked->isDeclaration())
      CopiesOf[&F].push_back(Checked);
  }
  for (const auto &[Original, Copies] : CopiesOf) {
    Choices InOriginal, InAnyCall;
    InAnyCall.learn(*Original, FusesUnmarked, /*IgnoresCalls=*/true);
    InOriginal.learn(*Original, FusesUnmarked);
    for (Function *Copy : Copies)
      imitate(*Copy, InOriginal, InCallees, InAnyCall);
  }
}

} // namespace gpubounds
