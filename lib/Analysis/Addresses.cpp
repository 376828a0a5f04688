#include "Analysis/Addresses.h"
#include "Analysis/PlainOffsets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

SmallVector<Value *, 4> mergedValues(Value *Merge) {
  if (auto *Select = dyn_cast<SelectInst>(Merge))
    return {Select->getTrueValue(), Select->getFalseValue()};
  return SmallVector<Value *, 4>(cast<PHINode>(Merge)->incoming_values());
}

static bool isStepFrom(Value *Next, Value *Counter) {
  auto *Step = dyn_cast<BinaryOperator>(Next);
  return Step && (Step->getOperand(0) == Counter ||
                  (Step->isCommutative() && Step->getOperand(1) == Counter));
}

static std::pair<Value *, Type *> placeOf(Instruction &Access) {
  return {getUnderlyingObject(getLoadStorePointerOperand(&Access)),
          getLoadStoreType(&Access)};
}

SmallVector<Value *, 2> IntegerAddresses::termsOf(Value *Integer) const {
  constexpr size_t MostSteps = 32;
  SmallVector<Value *, 2> Terms;
  SmallSetVector<Value *, 8> Seen;
  Seen.insert(Integer);
  for (size_t Next = 0; Next < std::min(Seen.size(), MostSteps); ++Next) {
    Value *V = Seen[Next];
    switch (Operator::getOpcode(V)) {
    case Instruction::PtrToInt:
      Terms.push_back(cast<User>(V)->getOperand(0));
      break;
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::Xor:
      Seen.insert_range(cast<User>(V)->operand_values());
      break;
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::AShr:
    case Instruction::LShr:
    case Instruction::Shl:
    case Instruction::Trunc:
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::Freeze:
      Seen.insert(cast<User>(V)->getOperand(0));
      break;
    case Instruction::Load:
      if (!Kept.empty())
        append_range(Terms, Kept.lookup(placeOf(*cast<Instruction>(V))));
      break;
    case Instruction::Select:
    case Instruction::PHI:
      // A counter that starts at a distance is an index.
      if (none_of(mergedValues(V),
                  [&](Value *Incoming) { return isStepFrom(Incoming, V); }))
        Seen.insert_range(mergedValues(V));
      break;
    default:
      break;
    }
  }
  return Terms;
}

IntegerAddresses::IntegerAddresses(Function &Clean, Signature &Params)
    : Params(Params) {
  constexpr size_t MostTerms = 8;
  decltype(Kept) Found;
  for (Instruction &I : instructions(Clean))
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && Store->getValueOperand()->getType()->isIntegerTy())
      if (SmallVector<Value *, 2> Terms = termsOf(Store->getValueOperand());
          Terms.size() > 1 && Found[placeOf(I)].size() < MostTerms)
        append_range(Found[placeOf(I)], Terms);
  Kept = std::move(Found);
}

SmallVector<Value *, 2> IntegerAddresses::endsOfHop(Value *Base,
                                                    Value *Offset) {
  SmallVector<Value *, 2> Terms = termsOf(Offset);
  if (Terms.size() < 2)
    return {};
  // A pointer in a struct may be loaded many times.
  auto IsAmong = [&](ArrayRef<Value *> Roots, const Value *V) {
    std::optional<unsigned> Field = Params.fieldOf(V);
    return any_of(Roots, [&](Value *Root) {
      return Root == V || (Field && Params.fieldOf(Root) == Field);
    });
  };
  auto RootsOf = [&](ArrayRef<Value *> Pointers) {
    SmallVector<Value *, 2> Roots;
    for (Value *Pointer : Pointers) {
      SmallVector<const Value *, 2> Found;
      getUnderlyingObjects(Pointer, Found);
      for (const Value *V : Found)
        if (!IsAmong(Roots, V))
          Roots.push_back(const_cast<Value *>(V));
    }
    return Roots;
  };
  SmallVector<Value *, 2> Ends = RootsOf(Terms);
  bool AreGiven = all_of(Ends, [&](Value *Root) {
    return isa<Argument, GlobalVariable>(Root) || Params.fieldOf(Root);
  });
  // A variable is in no other pointer's buffer.
  bool MayHop = Ends.size() > 1 && any_of(RootsOf(Base), [&](Value *Root) {
                  return IsAmong(Ends, Root) ||
                         (isa<LoadInst>(Root) && !Params.fieldOf(Root)) ||
                         (AreGiven && !isa<GlobalVariable, AllocaInst>(Root));
                });
  return MayHop ? Ends : SmallVector<Value *, 2>();
}

namespace {
/// What an address has been divided by: Factor, or 2 to its power.
struct Unit {
  Value *Factor = nullptr;
  bool IsShift = false;

  Unit() = default;
  Unit(Operator &Scaling, unsigned Operand)
      : Factor(Scaling.getOperand(Operand)),
        IsShift(Instruction::isShift(Scaling.getOpcode())) {
    match(Factor, m_ZExtOrSExt(m_Value(Factor)));
    if (const APInt *Power; !IsShift && match(Factor, m_Power2(Power)))
      Factor = ConstantInt::get(Factor->getType(), Power->logBase2()),
      IsShift = true;
  }
  bool operator==(const Unit &Other) const {
    return Factor == Other.Factor && IsShift == Other.IsShift;
  }
};
} // namespace

class IntegerAddresses::Search {
public:
  explicit Search(IntegerAddresses &Whole) : Whole(Whole) {}
  /// \p Integer counts in \p Per, if that has a factor.
  Value *find(Value *Integer, Unit Per = {});
  bool hasGivenUp() const { return Steps < 0; }

private:
  Value *inSum(Operator &Op, Unit Per);
  Value *inMerge(Value *Merge, Unit Per);

  IntegerAddresses &Whole;
  /// What is assumed of the phis that are being searched.
  SmallDenseMap<Value *, Value *> Open;
  int Steps = 1000;
};

/// A mask of the low bits leaves an offset, not an address.
static bool keepsLowBits(Value *Mask) {
  match(Mask, m_ZExtOrSExt(m_Value(Mask)));
  return match(Mask, m_NonNegative()) ||
         match(Mask, m_Sub(m_Value(), m_One())) ||
         match(Mask, m_Add(m_Value(), m_AllOnes()));
}

Value *IntegerAddresses::Search::inSum(Operator &Op, Unit Per) {
  Value *Found[] = {find(Op.getOperand(0), Per), find(Op.getOperand(1), Per)};
  auto IsPointer = [](Value *V) { return V && V->getType()->isPointerTy(); };
  for (unsigned Side = 0; Side < (Op.getOpcode() == Instruction::Sub ? 1 : 2);
       ++Side) {
    Value *Other = Op.getOperand(1 - Side);
    if (!Found[Side] || IsPointer(Found[1 - Side]) ||
        (Op.getOpcode() == Instruction::And && keepsLowBits(Other)))
      continue;
    if (IsPointer(Found[Side]) ? Whole.endsOfHop(Found[Side], Other).empty()
                               : isPlainOffset(Other))
      return Found[Side];
  }
  return nullptr;
}

static Value *stripSteps(Value *Pointer) {
  while (auto *Step = dyn_cast<GEPOperator>(Pointer))
    Pointer = Step->getPointerOperand();
  return Pointer;
}

/// The first round finds a source, and the second shows that by induction.
Value *IntegerAddresses::Search::inMerge(Value *Merge, Unit Per) {
  if (auto [It, IsNew] = Open.try_emplace(Merge); !IsNew)
    return It->second;
  Value *Source = nullptr;
  for (Value *Incoming : mergedValues(Merge))
    if (!Source)
      Source = find(Incoming, Per);
  Open[Merge] = Source;
  for (Value *Incoming : mergedValues(Merge))
    if (Value *Own = Source ? find(Incoming, Per) : nullptr; Own != Source)
      Source = Own && stripSteps(Own) == stripSteps(Source) ? stripSteps(Own)
                                                            : nullptr;
  Open.erase(Merge);
  return Source;
}

Value *IntegerAddresses::Search::find(Value *Integer, Unit Per) {
  if (auto *Cast = dyn_cast<PtrToIntOperator>(Integer))
    return Per.Factor ? nullptr : Cast->getPointerOperand();
  if (Integer->getType()->isIntegerTy(64) && Whole.Params.fieldOf(Integer))
    return Per.Factor ? nullptr : Integer;
  auto *Op = dyn_cast<Operator>(Integer);
  if (!Op || --Steps < 0)
    return nullptr;
  auto OnlyPointer = [](Value *V) {
    return V && V->getType()->isPointerTy() ? V : nullptr;
  };
  switch (Op->getOpcode()) {
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
    return OnlyPointer(find(Op->getOperand(0), Per));
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
    return inSum(*Op, Per);
  case Instruction::PHI:
  case Instruction::Select:
    return inMerge(Op, Per);
  case Instruction::Mul:
    if (Value *Source =
            Per.Factor ? nullptr
                       : OnlyPointer(find(Op->getOperand(1), Unit(*Op, 0))))
      return Source;
    [[fallthrough]];
  case Instruction::Shl:
    return Per.Factor ? nullptr
                      : OnlyPointer(find(Op->getOperand(0), Unit(*Op, 1)));
  case Instruction::UDiv:
  case Instruction::SDiv:
  case Instruction::LShr:
  case Instruction::AShr:
    return Per == Unit(*Op, 1) ? find(Op->getOperand(0)) : nullptr;
  default:
    return nullptr;
  }
}

Value *IntegerAddresses::sourceOf(Value *Integer) {
  Search Back(*this);
  Value *Source = Back.find(Integer);
  // What it did not come to may hold another address.
  return Back.hasGivenUp() ? nullptr : Source;
}

} // namespace gpubounds
