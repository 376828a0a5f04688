#include "Normalize/Rewrites.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

#include <map>

using namespace llvm;

namespace gpubounds {
namespace {

/// A use of the local at a fixed offset.
struct FixedUse {
  Use *Pointer;
  uint64_t Offset, Bytes;
};

/// Scalar evolution recurses over operands, and over the branches that decide
/// phis, with no limit of its own.
bool isTooDeepForEvolution(Function &F) {
  constexpr unsigned LongestChain = 1000;
  DenseMap<Value *, unsigned> Lengths;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    unsigned Entered = 0;
    for (BasicBlock *From : predecessors(Block))
      Entered = std::max(Entered, Lengths.lookup(From->getTerminator()));
    for (Instruction &I : *Block) {
      unsigned Length = isa<PHINode>(I) || I.isTerminator() ? Entered : 0;
      for (Value *Operand : I.operands())
        Length = std::max(Length, Lengths.lookup(Operand));
      if (Length == LongestChain)
        return true;
      Lengths[&I] = Length + 1;
    }
  }
  return false;
}

class Splitter {
public:
  /// It gives null where scalar evolution cannot be used.
  using GetEvolution = function_ref<ScalarEvolution *()>;

  Splitter(AllocaInst &Local, GetEvolution Evolution)
      : Local(Local), Evolution(Evolution), DL(Local.getDataLayout()) {}
  bool run();

private:
  bool collect();
  bool addIndexing(Use &U, uint64_t Offset);
  bool addStepping(Use &U, uint64_t Offset);
  /// The member that holds \p Offset and is an array, and where it starts.
  std::pair<ArrayType *, uint64_t> arrayAt(uint64_t Offset) const;
  void split(uint64_t Start, Type *Array);

  AllocaInst &Local;
  GetEvolution Evolution;
  const DataLayout &DL;
  SmallVector<FixedUse> Uses;
  std::map<uint64_t, Type *> Arrays; ///< By offset.
};

/// Each goes with a number of bytes.
using Pointers = SmallVector<std::pair<Value *, uint64_t>>;

/// Whether \p Accepts every use of \p Start, and of the pointers that it adds
/// to its last argument.
bool allUses(Value *Start, uint64_t Bytes,
             function_ref<bool(Use &, uint64_t, Pointers &)> Accepts) {
  for (Pointers Work{{Start, Bytes}}; !Work.empty();) {
    auto [Pointer, Own] = Work.pop_back_val();
    for (Use &U : Pointer->uses())
      if (!Accepts(U, Own, Work))
        return false;
  }
  return true;
}

/// Whether all that is done through \p Element stays within \p Bytes bytes of
/// it, or is a further index into an array that does.
bool staysInElement(Value *Element, uint64_t Bytes, const DataLayout &DL) {
  return allUses(Element, Bytes, [&](Use &U, uint64_t Room, Pointers &Work) {
    User *By = U.getUser();
    if (isa<LoadInst, StoreInst>(By))
      return getLoadStorePointerOperand(By) == U.get() &&
             (isa<LoadInst>(By) || U.getOperandNo() == 1) &&
             DL.getTypeStoreSize(getLoadStoreType(By)) <= Room;
    if (auto *Block = dyn_cast<MemIntrinsic>(By)) {
      auto *Length = dyn_cast<ConstantInt>(Block->getLength());
      return Length && Length->getLimitedValue() <= Room;
    }
    auto *GEP = dyn_cast<GetElementPtrInst>(By);
    if (!GEP)
      return false;
    if (APInt Step(64, 0); GEP->accumulateConstantOffset(DL, Step)) {
      Work.emplace_back(GEP, Room - Step.getZExtValue());
      return Step.ult(Room);
    }
    Work.emplace_back(GEP, DL.getTypeAllocSize(GEP->getResultElementType()));
    return PatternMatch::match(GEP->getOperand(1), PatternMatch::m_Zero()) &&
           DL.getTypeAllocSize(GEP->getSourceElementType()) <= Room;
  });
}

/// Not a view of the struct as words, nor one of a union's members.
std::pair<ArrayType *, uint64_t> Splitter::arrayAt(uint64_t Offset) const {
  APInt Rest(64, Offset);
  Type *T = Local.getAllocatedType();
  while (!T->isArrayTy()) {
    auto *Struct = dyn_cast<StructType>(T);
    if (!Struct || !Struct->hasName() ||
        Struct->getName().starts_with("union.") ||
        !DL.getGEPIndexForOffset(T, Rest))
      return {};
  }
  return {cast<ArrayType>(T), Offset - Rest.getZExtValue()};
}

/// A plain pointer may be meant to run on into the next member, so it must be
/// seen not to.
bool Splitter::addStepping(Use &U, uint64_t Offset) {
  auto *GEP = cast<GetElementPtrInst>(U.getUser());
  auto [Array, Start] = arrayAt(Offset);
  if (!Array || Array->getElementType() != GEP->getSourceElementType())
    return false;
  uint64_t Each = DL.getTypeAllocSize(Array->getElementType()),
           End = Start + DL.getTypeAllocSize(Array);
  if (!Each || Offset >= End || !staysInElement(GEP, Each, DL))
    return false;
  ScalarEvolution *Values = Evolution();
  if (!Values)
    return false;
  Value *Index = GEP->getOperand(1);
  if (auto *Widened = dyn_cast<SExtInst>(Index))
    Index = Widened->getOperand(0);
  auto Holds = [&](CmpInst::Predicate Relation, uint64_t Bound) {
    return isUIntN(Index->getType()->getIntegerBitWidth() - 1, Bound) &&
           Values->isKnownPredicateAt(
               Relation, Values->getSCEV(Index),
               Values->getConstant(Index->getType(), Bound), GEP);
  };
  if (!Holds(CmpInst::ICMP_SGE, 0) ||
      !Holds(CmpInst::ICMP_SLT, (End - Offset) / Each))
    return false;
  Arrays[Start] = Array;
  Uses.push_back({&U, Offset, End - Offset});
  return true;
}

bool Splitter::addIndexing(Use &U, uint64_t Offset) {
  auto *GEP = cast<GetElementPtrInst>(U.getUser());
  Type *Array = GEP->getSourceElementType();
  if (GEP->getNumIndices() == 1)
    return addStepping(U, Offset);
  if (auto [Member, Start] = arrayAt(Offset);
      Member != Array || Start != Offset ||
      !PatternMatch::match(GEP->getOperand(1), PatternMatch::m_Zero()) ||
      !staysInElement(GEP, DL.getTypeAllocSize(GEP->getResultElementType()),
                      DL))
    return false;
  Arrays[Offset] = Array;
  Uses.push_back({&U, Offset, DL.getTypeAllocSize(Array)});
  return true;
}

/// False if the local escapes, or is used in a way that is not understood.
bool Splitter::collect() {
  return allUses(&Local, 0, [&](Use &U, uint64_t Offset, Pointers &Work) {
    User *By = U.getUser();
    if (auto *GEP = dyn_cast<GetElementPtrInst>(By)) {
      APInt Step(64, 0);
      if (!GEP->accumulateConstantOffset(DL, Step))
        return addIndexing(U, Offset);
      Work.emplace_back(GEP, Offset + Step.getSExtValue());
      return true;
    }
    auto *Block = dyn_cast<MemIntrinsic>(By);
    if (isa<LoadInst>(By) || (isa<StoreInst>(By) && U.getOperandNo() == 1))
      Uses.push_back({&U, Offset, DL.getTypeStoreSize(getLoadStoreType(By))});
    else if (Block && isa<ConstantInt>(Block->getLength()))
      Uses.push_back(
          {&U, Offset,
           cast<ConstantInt>(Block->getLength())->getLimitedValue()});
    else
      return isa<LifetimeIntrinsic>(By);
    return true;
  });
}

void Splitter::split(uint64_t Start, Type *Array) {
  IRBuilder<> B(&Local);
  AllocaInst *Own = B.CreateAlloca(Array);
  Own->setAlignment(
      std::max(Own->getAlign(), commonAlignment(Local.getAlign(), Start)));
  Own->copyMetadata(Local);
  for (auto [Pointer, Offset, Bytes] : Uses)
    if (Offset - Start < DL.getTypeAllocSize(Array)) {
      B.SetInsertPoint(cast<Instruction>(Pointer->getUser()));
      Pointer->set(Offset == Start
                       ? Own
                       : B.CreatePtrAdd(Own, B.getInt64(Offset - Start)));
    }
}

bool Splitter::run() {
  if (!Local.getAllocatedType()->isStructTy() || Local.isArrayAllocation() ||
      DL.getIndexTypeSizeInBits(Local.getType()) != 64 || !collect() ||
      Arrays.empty())
    return false;
  for (auto [Start, Array] : Arrays) {
    uint64_t End = Start + DL.getTypeAllocSize(Array);
    // A struct that is all array has nothing to gain.
    if (End - Start == DL.getTypeAllocSize(Local.getAllocatedType()))
      return false;
    for (auto [Pointer, Offset, Bytes] : Uses)
      if (Offset < End && Offset + Bytes > Start &&
          (Offset < Start || Offset + Bytes > End))
        return false;
  }
  for (auto [Start, Array] : Arrays)
    split(Start, Array);
  return true;
}

} // namespace

bool splitOffIndexedArrays(Function &F, FunctionAnalysisManager &FAM) {
  std::optional<bool> IsTooDeep;
  auto Evolution = [&] {
    if (!IsTooDeep)
      IsTooDeep = isTooDeepForEvolution(F);
    return *IsTooDeep ? nullptr : &FAM.getResult<ScalarEvolutionAnalysis>(F);
  };
  bool Changed = false;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      Changed |= Splitter(*Local, Evolution).run();
  FAM.clear(F, F.getName());
  return Changed;
}

} // namespace gpubounds
