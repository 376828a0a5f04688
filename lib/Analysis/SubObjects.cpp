#include "Analysis/SubObjects.h"
#include "Format/DeviceAbi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

SubObjectFinder::SubObjectFinder(Function &Clean, Provenance &Pointers)
    : Pointers(Pointers) {
  SmallVector<Value *> Work;
  for (Instruction &I : instructions(Clean))
    if (markOf(&I))
      Work.push_back(&I);
  while (!Work.empty())
    if (Value *V = Work.pop_back_val(); AfterMarks.insert(V).second)
      for (User *U : V->users())
        if (U->getType()->isIntOrPtrTy() && !isa<LoadInst>(U))
          Work.push_back(U);
}

void SubObjectFinder::Usage::pass(Value *Step, const Derivation &D) {
  if (std::optional<PartMark> Mark = markOf(Step)) {
    // The inliner may have dropped the step that named its struct.
    if (auto *Bytes = dyn_cast<ConstantInt>(Mark->Bytes);
        Bytes && Mark->Kind != PartKind::Row)
      Widest = std::max(Widest, Bytes->getZExtValue());
    return;
  }
  if (D.Kind == Derivation::Rebuilt || D.Kind == Derivation::Merged)
    IsDirect = false, MovesByBytes |= D.Kind == Derivation::Rebuilt;
  auto *GEP = dyn_cast<GetElementPtrInst>(Step);
  if (!GEP || !GEP->hasIndices())
    return;
  const DataLayout &DL = GEP->getDataLayout();
  Type *T = GEP->getSourceElementType();
  auto *Fixed = dyn_cast<ConstantInt>(GEP->getOperand(1));
  bool Moves = !Fixed || !Fixed->isZero();
  // Also to the pieces into which SROA cuts a wide copy.
  MovesByBytes |= Moves && T->isIntegerTy(8);
  IsDirect &= !Moves;
  // An array's own type says nothing of another that a phi may bring.
  if (std::optional<PartMark> Own = markOf(GEP->getPointerOperand());
      !Own || !match(Own->Bytes, m_SpecificInt(DL.getTypeAllocSize(T))))
    LongestArray = std::max<uint64_t>(LongestArray, DL.getTypeAllocSize(T));
  while (T->isArrayTy())
    T = T->getArrayElementType();
  Widest = std::max<uint64_t>(Widest, DL.getTypeAllocSize(T));
}

/// Code that takes an array's memory for a larger type, or moves through it by
/// bytes, may mean all that is around it.
bool SubObjectFinder::Usage::isBoundBy(const PartMark &Mark) const {
  if (Mark.Kind == PartKind::Declared || Mark.Kind == PartKind::Followed)
    return Mark.Kind == PartKind::Declared;
  auto *Fixed = dyn_cast<ConstantInt>(Mark.Bytes);
  uint64_t Bytes =
      std::max(Mark.ElementBytes, Fixed ? Fixed->getZExtValue() : 0);
  if (Widest > Mark.ElementBytes || LongestArray > Bytes)
    return false;
  if (Mark.Kind == PartKind::Row)
    return IsDirect && BlockBytes <= Mark.ElementBytes;
  return (!MovesByBytes || Mark.ElementBytes == 1) && BlockBytes <= Bytes;
}

/// Whether the struct that ends in the array at \p Mark is seen to have
/// something after it. A pointer may walk from one element of an array of
/// structs to the next, as it may from row to row.
static bool isFollowed(Value *Mark, bool IsDirect) {
  for (Value *At = cast<User>(Mark)->getOperand(0);
       auto *Step = dyn_cast<GetElementPtrInst>(At);
       At = Step->getPointerOperand()) {
    if (std::optional<PartMark> Outer = markOf(Step))
      return Outer->Kind == PartKind::Followed;
    if (!Step->getSourceElementType()->isStructTy() ||
        Step->getNumIndices() != 2)
      return IsDirect && Step->getResultElementType()->isStructTy() &&
             !match(Step->getOperand(Step->getNumIndices()), m_Zero());
  }
  return false;
}

static SubObject subObjectAt(Value *At, bool IsDirect) {
  PartMark Mark = *markOf(At);
  bool IsOpen = Mark.Kind == PartKind::OpenTail ||
                (Mark.Kind == PartKind::Tail && !isFollowed(At, IsDirect));
  return {At, Mark.Into, IsOpen ? nullptr : Mark.Bytes, Mark.Name,
          Mark.ElementBytes};
}

SubObjectFinder::Sources SubObjectFinder::sourcesOf(Value *Merge, Usage &How) {
  constexpr size_t MostSteps = 512;
  Sources Found;
  SmallSetVector<Value *, 16> Seen;
  Seen.insert(Merge);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Value *V = Seen[Next];
    if (Next == MostSteps)
      return {};
    std::optional<PartMark> Mark = markOf(V);
    if (Mark && Mark->Kind != PartKind::Row &&
        Mark->Kind != PartKind::Followed) {
      Found.Marks.insert(V);
      continue;
    }
    Derivation D =
        AfterMarks.contains(V) ? Pointers.derivationOf(V) : Derivation();
    if (D.Kind == Derivation::Root)
      Found.HasOthers = true;
    else if (How.pass(V, D); D.From)
      Seen.insert(D.From);
    else
      Seen.insert_range(mergedValues(V));
  }
  return Found;
}

/// Gives each phi and select on the way its own, which choose the bounds.
SubObject SubObjectFinder::merged(Value *Pointer, const Sources &From,
                                  const Usage &How,
                                  DenseMap<Value *, SubObject> &Known) {
  Type *Int = Type::getInt64Ty(Pointer->getContext());
  Value *Far = ConstantInt::get(Int, abi::Anywhere);
  Value *At = Pointer;
  Derivation D;
  while (!From.Marks.contains(At) && AfterMarks.contains(At) &&
         (D = Pointers.derivationOf(At)).From)
    At = D.From;
  // A phi takes pointers of one type.
  bool IsAlike = At->getType() == Pointer->getType();
  if (IsAlike && From.Marks.contains(At) && How.isBoundBy(*markOf(At))) {
    SubObject Own = subObjectAt(At, /*IsDirect=*/false);
    Own.Bytes = Own.Bytes ? Own.Bytes : Far;
    return Own;
  }
  if (!IsAlike || !AfterMarks.contains(At) || !isa<PHINode, SelectInst>(At))
    return {Pointer, Far, ConstantInt::get(Int, 2 * abi::Anywhere)};
  if (auto It = Known.find(At); It != Known.end())
    return It->second;

  constexpr std::array Parts{&SubObject::Entry, &SubObject::Into,
                             &SubObject::Bytes};
  IRBuilder<> B(cast<Instruction>(At));
  SubObject Own{};
  if (auto *Select = dyn_cast<SelectInst>(At)) {
    SubObject IfTrue = merged(Select->getTrueValue(), From, How, Known),
              IfFalse = merged(Select->getFalseValue(), From, How, Known);
    for (auto Part : Parts)
      Own.*Part = IfTrue.*Part == IfFalse.*Part
                      ? IfTrue.*Part
                      : B.CreateSelect(Select->getCondition(), IfTrue.*Part,
                                       IfFalse.*Part);
    return Known[At] = Own;
  }
  auto *Phi = cast<PHINode>(At);
  for (auto Part : Parts)
    Own.*Part = B.CreatePHI(Part == Parts[0] ? At->getType() : Int, 2);
  Known[At] = Own;
  for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks())) {
    SubObject In = merged(Incoming, From, How, Known);
    for (auto Part : Parts)
      cast<PHINode>(Own.*Part)->addIncoming(In.*Part, Block);
  }
  return Own;
}

SmallVector<SubObject, 1>
SubObjectFinder::around(Value *Pointer, std::optional<uint64_t> Length,
                        bool IsBlock) {
  SmallVector<SubObject, 1> Found;
  Usage How;
  (IsBlock ? How.BlockBytes : How.Widest) = Length.value_or(0);
  How.IsDirect = Length.has_value();
  for (Value *At = Pointer; At && AfterMarks.contains(At);) {
    if (std::optional<PartMark> Mark = markOf(At);
        Mark && How.isBoundBy(*Mark)) {
      Found.push_back(subObjectAt(At, How.IsDirect && How.BlockBytes <=
                                                          Mark->ElementBytes));
      // It is held to those around it where it is declared.
      if (Mark->Kind == PartKind::Declared)
        break;
    }
    Derivation D = Pointers.derivationOf(At);
    if (D.Kind != Derivation::Merged) {
      How.pass(std::exchange(At, D.From), D);
      continue;
    }
    // One source dominates the merge, and so its latest value is the right one.
    Sources From = sourcesOf(At, How);
    if (From.Marks.size() == 1 && !From.HasOthers) {
      At = From.Marks[0];
      continue;
    }
    std::vector<Value *> Binding;
    copy_if(From.Marks, std::back_inserter(Binding),
            [&](Value *V) { return How.isBoundBy(*markOf(V)); });
    if (Binding.empty())
      break;
    auto [It, IsNew] = Merges.try_emplace({At, Binding});
    if (DenseMap<Value *, SubObject> Known; IsNew) {
      PartMark First = *markOf(Binding[0]);
      It->second = merged(At, From, How, Known);
      It->second.Name = Binding.size() == 1 || First.Kind == PartKind::Declared
                            ? First.Name
                            : "its array";
      It->second.ElementBytes = Binding.size() == 1 ? First.ElementBytes : 0;
    }
    Found.push_back(It->second);
    break;
  }
  return Found;
}

} // namespace gpubounds
