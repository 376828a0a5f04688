#include "Prover/Sets/ValueSets.h"
#include "Analysis/Geometry.h"
#include "Analysis/SharedAddresses.h"
#include "Analysis/Signature.h"
#include "Normalize/Marks.h"
#include "Normalize/Parts.h"
#include "Prover/Sets/Folding.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

constexpr unsigned MostMembers = 64, WarpSize = 32;
/// Enough for a counter of 16 stages.
constexpr unsigned MostChanges = 24;
constexpr int64_t MostSteps = 20000000;

bool ValueSet::mayBe(uint64_t Number) const {
  return Kind != Listed || binary_search(Members, Number);
}

void ValueSet::insert(uint64_t Number) {
  if (mayBe(Number))
    return;
  if (Members.size() == MostMembers)
    *this = {Any};
  else
    Members.insert(lower_bound(Members, Number), Number);
}

bool ValueSet::join(const ValueSet &Other) {
  std::pair Before(Kind, Members.size());
  if (Other.Kind > Kind)
    *this = Other;
  for (uint64_t Number : Other.Members)
    insert(Number);
  return Before != std::pair(Kind, Members.size());
}

static bool reads(const Value *V, Intrinsic::ID Register) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call && Call->getIntrinsicID() == Register;
}

/// What \p V takes from some lane of its warp, if it is such a shuffle.
static Value *broadcastBy(Value *V) {
  Value *Call = V;
  bool IsOfPair = match(V, m_ExtractValue<0>(m_Value(Call)));
  return reads(Call, IsOfPair ? Intrinsic::nvvm_shfl_sync_idx_i32p
                              : Intrinsic::nvvm_shfl_sync_idx_i32)
             ? cast<User>(Call)->getOperand(1)
             : nullptr;
}

static SmallVector<Value *, 3> sourcesOf(Value *V) {
  if (Value *Sent = broadcastBy(V))
    return {Sent};
  if (isMappedToRank(*V) || markOf(V))
    return {cast<User>(V)->getOperand(0)};
  if (isa<PHINode, SelectInst>(V) && isSmallNumber(V->getType()))
    return SmallVector<Value *, 3>(cast<User>(V)->operand_values());
  return foldedOperands(V);
}

/// What the arm \p Which of \p Choice is limited to when it is taken.
static ConstantRange whenTaken(SelectInst &Choice, unsigned Which) {
  Value *Arm = Choice.getOperand(Which), *Tested;
  CmpPredicate How;
  const APInt *Limit, *Added;
  if (match(Choice.getCondition(),
            m_ICmp(How, m_Value(Tested), m_APInt(Limit)))) {
    ConstantRange Region = ConstantRange::makeExactICmpRegion(
        Which == 1 ? CmpInst::Predicate(How)
                   : CmpInst::getInversePredicate(How),
        *Limit);
    if (Tested == Arm)
      return Region;
    if (match(Arm, m_Add(m_Specific(Tested), m_APInt(Added))))
      return Region.subtract(-*Added);
    if (match(Tested, m_Add(m_Specific(Arm), m_APInt(Added))))
      return Region.subtract(*Added);
  }
  return ConstantRange::getFull(Arm->getType()->getIntegerBitWidth());
}

ValueSets::ValueSets(Function &Clean, const GlobalVariable &Variable,
                     ArrayRef<Value *> Wanted)
    : Clean(Clean), Variable(Variable), Assumed(Clean),
      Ranges(&Assumed, &Clean.getDataLayout()), NumThreads(mostThreads(Clean)),
      StepsLeft(MostSteps) {
  unsigned Required = requiredThreads(Clean, 0);
  HasWholeWarps = Required ? Required % WarpSize == 0
                           : none_of(instructions(Clean), [](Instruction &I) {
                               std::optional<Input> Read = dimensionReadBy(&I);
                               return Read && Read->Index &&
                                      Read->Kind == InputKind::ThreadIdx;
                             });
  NumThreads = Required ? Required : NumThreads;
  collect(Wanted);
  NeedsFlatBlock =
      !Required && HasWholeWarps && any_of(Slots, [](const Slot &S) {
        return broadcastBy(S.V) ||
               reads(S.V, Intrinsic::nvvm_read_ptx_sreg_laneid);
      });
  for (Slot &S : Slots)
    link(S);
  for (bool HasChanged = true; std::exchange(HasChanged, false);)
    for (Slot &S : Slots)
      for (const Source &From : S.From) {
        std::pair Before(S.Varies, S.IsPlaced);
        S.Varies |=
            Slots[From.Slot].Varies && (HasWholeWarps || !broadcastBy(S.V));
        S.IsPlaced |= Slots[From.Slot].IsPlaced;
        HasChanged |= Before != std::pair(S.Varies, S.IsPlaced);
      }
  for (Slot &S : Slots)
    S.Sets.resize(S.Varies ? NumThreads : 1);
}

void ValueSets::collect(ArrayRef<Value *> Wanted) {
  SetVector<Value *> All(from_range, Wanted);
  for (size_t Next = 0; Next < All.size(); ++Next)
    All.insert_range(sourcesOf(All[Next]));
  auto Add = [&](Value *V) {
    if (Numbers.try_emplace(V, Slots.size()).second)
      Slots.push_back({V});
  };
  for (Value *V : reverse(All))
    if (!isa<Instruction>(V))
      Add(V);
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Clean))
    for (Instruction &I : *Block)
      if (All.contains(&I))
        Add(&I);
  // A phi may name a block that is never reached.
  for_each(All, Add);
}

void ValueSets::link(Slot &S) {
  S.Varies = reads(S.V, Intrinsic::nvvm_read_ptx_sreg_tid_x) ||
             reads(S.V, Intrinsic::nvvm_read_ptx_sreg_laneid);
  S.IsPlaced = takesAddress(S.V) ||
               reads(S.V, Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank);
  auto *I = dyn_cast<Instruction>(S.V);
  for (auto [Index, V] : enumerate(sourcesOf(S.V))) {
    Source &From = S.From.emplace_back(Source{Numbers.at(V)});
    // Another lane has come its own way.
    if (!I || !V->getType()->isIntegerTy() || broadcastBy(I))
      continue;
    auto *Phi = dyn_cast<PHINode>(I);
    From.Allowed = Phi ? Ranges.getConstantRangeOnEdge(
                             V, Phi->getIncomingBlock(Index), Phi->getParent())
                       : Ranges.getConstantRange(V, I, /*UndefAllowed=*/false);
    if (auto *Choice = dyn_cast<SelectInst>(I); Choice && Index)
      From.Allowed = From.Allowed->intersectWith(whenTaken(*Choice, Index));
  }
}

static ValueSet membersOf(const ConstantRange &Range) {
  if (Range.isSizeLargerThan(MostMembers))
    return {ValueSet::Any};
  ValueSet All;
  for (APInt Next = Range.getLower();
       Range.contains(Next) && !All.mayBe(Next.getZExtValue()); ++Next)
    All.insert(Next.getZExtValue());
  return All;
}

ValueSet ValueSets::read(const Source &From, unsigned Thread) const {
  ValueSet Own = at(From.Slot, Thread);
  if (!From.Allowed || Own.Kind == ValueSet::Undefined)
    return Own;
  if (Own.Kind == ValueSet::Any)
    return membersOf(*From.Allowed);
  erase_if(Own.Members, [&](uint64_t Number) {
    return !From.Allowed->contains(APInt(From.Allowed->getBitWidth(), Number));
  });
  return Own;
}

ValueSet ValueSets::ofLeaf(Value *V, unsigned Thread) const {
  auto Just = [](uint64_t Number) {
    return ValueSet{ValueSet::Listed, {Number}};
  };
  if (auto *Fixed = dyn_cast<ConstantInt>(V);
      Fixed && isSmallNumber(V->getType()))
    return Just(Fixed->getZExtValue());
  if (V == &Variable)
    return Just(0);
  if (reads(V, Intrinsic::nvvm_read_ptx_sreg_tid_x))
    return Just(Thread);
  if (reads(V, Intrinsic::nvvm_read_ptx_sreg_laneid) && HasWholeWarps)
    return Just(Thread % WarpSize);
  if (reads(V, Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank))
    return Just(OwnRank);
  return {ValueSet::Any};
}

ValueSet ValueSets::ofShuffle(const Slot &S, unsigned Thread) const {
  unsigned First = HasWholeWarps ? alignDown(Thread, WarpSize) : 0,
           End = HasWholeWarps ? std::min(First + WarpSize, NumThreads)
                               : NumThreads;
  ValueSet All;
  for (unsigned Lane = First; Lane < End; ++Lane)
    All.join(at(S.From[0].Slot, Lane));
  return All;
}

ValueSet ValueSets::ofOperation(const Slot &S, unsigned Thread) {
  auto *I = dyn_cast<Instruction>(S.V);
  ValueSet Unknown{I && isSignedOperation(*I) ? ValueSet::Undefined
                                              : ValueSet::Any};
  SmallVector<ValueSet, 3> Operands;
  uint64_t NumChoices = 1;
  bool AreListed = true;
  for (const Source &From : S.From) {
    const ValueSet &Own = Operands.emplace_back(read(From, Thread));
    Unknown.Kind = std::max(Unknown.Kind, Own.Kind);
    AreListed &= Own.Kind == ValueSet::Listed;
    NumChoices = SaturatingMultiply<uint64_t>(NumChoices, Own.Members.size());
  }
  if (!AreListed || NumChoices > 4 * uint64_t(MostMembers))
    return Unknown;
  StepsLeft -= NumChoices;
  ValueSet All;
  SmallVector<uint64_t, 3> Chosen(Operands.size());
  for (uint64_t Choice = 0; Choice < NumChoices; ++Choice) {
    uint64_t Rest = Choice;
    for (auto [Own, Number] : zip(Operands, Chosen))
      Number = Own.Members[Rest % Own.Members.size()],
      Rest /= Own.Members.size();
    std::optional<uint64_t> Result =
        fold(S.V, Chosen, Address, Clean.getDataLayout());
    if (!Result)
      return Unknown;
    All.insert(*Result);
  }
  return All;
}

ValueSet ValueSets::compute(const Slot &S, unsigned Thread) {
  --StepsLeft;
  if (S.From.empty())
    return ofLeaf(S.V, Thread);
  if (broadcastBy(S.V))
    return ofShuffle(S, Thread);
  ValueSet All;
  if (isa<SelectInst>(S.V)) {
    ValueSet Condition = read(S.From[0], Thread);
    for (unsigned Arm : {1, 2})
      if (Condition.mayBe(Arm == 1))
        All.join(read(S.From[Arm], Thread));
  } else if (isa<PHINode>(S.V) || isMappedToRank(*S.V) || markOf(S.V)) {
    for (const Source &From : S.From)
      All.join(read(From, Thread));
  } else {
    All = ofOperation(S, Thread);
  }
  return All;
}

const ValueSet &ValueSets::loosely(Slot &S) {
  if (S.Loose)
    return *S.Loose;
  auto *I = dyn_cast<Instruction>(S.V);
  if (!I || !I->getType()->isIntegerTy() || !isSmallNumber(I->getType()))
    return S.Loose.emplace(ValueSet{ValueSet::Any});
  S.Loose = membersOf(Ranges.getConstantRange(I, I, /*UndefAllowed=*/false));
  KnownBits Known = computeKnownBits(I, Clean.getDataLayout());
  uint64_t Free = (~(Known.Zero | Known.One)).getZExtValue();
  if (S.Loose->Kind == ValueSet::Listed ||
      unsigned(popcount(Free)) > Log2_32(MostMembers))
    return *S.Loose;
  S.Loose = ValueSet();
  uint64_t Some = 0;
  do
    S.Loose->insert(Known.One.getZExtValue() | Some);
  while ((Some = (Some - Free) & Free));
  return *S.Loose;
}

bool ValueSets::update(Slot &S) {
  if (S.ComputedAt && none_of(S.From, [&](const Source &From) {
        return Slots[From.Slot].ChangedAt >= S.ComputedAt;
      }))
    return false;
  S.ComputedAt = ++Clock;
  bool HasChanged = false,
       IsEndless = isa<PHINode>(S.V) && S.NumChanges >= MostChanges;
  for (auto [Thread, Own] : enumerate(S.Sets)) {
    ValueSet New = compute(S, Thread);
    if (IsEndless)
      New.join({ValueSet::Any});
    HasChanged |= Own.join(New.Kind == ValueSet::Any ? loosely(S) : New);
  }
  if (HasChanged)
    S.ChangedAt = Clock, ++S.NumChanges;
  return HasChanged;
}

bool ValueSets::evaluate(unsigned Rank, uint32_t Start) {
  OwnRank = Rank, Address = Rank << RankShift | Start;
  for (Slot &S : Slots)
    if (S.IsPlaced) {
      S.Sets.assign(S.Sets.size(), {});
      S.NumChanges = 0, S.ComputedAt = 0;
    }
  for (bool HasChanged = true; StepsLeft > 0 && HasChanged;) {
    HasChanged = false;
    StepsLeft -= Slots.size();
    for (Slot &S : Slots)
      HasChanged |= update(S);
  }
  return StepsLeft > 0;
}

} // namespace gpubounds
