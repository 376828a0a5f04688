#include "Prover/Symbolic/SoundEncoder.h"
#include "Analysis/Bounds.h"
#include "Analysis/Induction.h"
#include "Normalize/Marks.h"
#include "Prover/Operators.h"
#include "Prover/Symbolic/Conditions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned Deepest = 400;

static unsigned bitsOf(const Value *V) {
  return V->getType()->isIntegerTy() ? V->getType()->getIntegerBitWidth() : 64;
}

static bool isModelled(const Value *V) {
  return V->getType()->isIntOrPtrTy() && bitsOf(V) <= 64;
}

/// For one instruction.
class SoundEncoder::Algebra : public Operators<Algebra, ExprId> {
public:
  Algebra(SoundEncoder &E, unsigned Bits)
      : IsDefined(E.L.truth(true)), E(E), L(E.L), Bits(Bits) {}

  ExprId constant(Wide Value) { return L.constant(Value); }
  ExprId input(Input In) { return L.input(In); }
  ExprId make(Op How, ExprId A, ExprId B = 0, ExprId C = 0) {
    return L.make(How, A, B, C);
  }
  ExprId bits(Value *V) { return E.value(V); }
  ExprId read(Value *V, bool IsSigned) { return E.read(V, IsSigned); }
  ExprId index(Value *V) { return read(V, true); }
  ExprId signedOperand(Value *V) { return read(V, true); }
  ExprId mustFit(ExprId X) { return definedIf(X, E.fits(X, Bits, true)); }
  ExprId definedIf(ExprId X, ExprId Slack) {
    IsDefined = L.both(IsDefined, Slack);
    return X;
  }
  ExprId dividedBy(Value *, ExprId B, function_ref<ExprId()> Make) {
    ExprId Result = Make();
    return L.make(Op::Select, L.plus(B, -1), Result, E.unlikelySymbol());
  }
  static bool isNotNegative(Value *, ExprId) { return false; }
  ExprId unknown(Wide Low, Wide High) {
    return L.plus(L.make(Op::Mod, E.symbol(), constant(High - Low + 1)), Low);
  }

  Window<ExprId> objectWindow(const Access &) {
    return windowOf(E.Kernel.Pointers.objects()[Accessed], Accessed, L);
  }
  ExprId offsetOf(const Access &, Value *Pointer) {
    return read(Pointer, true);
  }

  /// The optimised kernel may compute anything where the source is undefined.
  ExprId IsDefined;
  /// Which of an access's objects its bounds are for.
  uint32_t Accessed = 0;

private:
  SoundEncoder &E;
  Logic &L;
  unsigned Bits;
};

SoundEncoder::SoundEncoder(KernelAccesses &Kernel, Logic &L)
    : Kernel(Kernel), L(L), Dominators(Kernel.Clean), Loops(Dominators) {
  ReversePostOrderTraversal<const Function *> Order(&Kernel.Clean);
  IsReducible = !containsIrreducibleCFG<const BasicBlock *>(Order, Loops);
}

ExprId SoundEncoder::symbol() {
  SymbolsIn.push_back(Current);
  return L.input({InputKind::Symbol, uint32_t(SymbolsIn.size() - 1)});
}

ExprId SoundEncoder::unlikelySymbol() {
  Unlikely.insert(SymbolsIn.size());
  return symbol();
}

bool SoundEncoder::dependsOnData(ExprId Number) const {
  std::vector<bool> Depends;
  for (const auto &[Id, E] :
       enumerate(ArrayRef(L.all()).take_front(Number + 1))) {
    bool Own = E.Operation == Op::Input && E.Source.Kind == InputKind::Symbol &&
               !Unlikely.contains(E.Source.Index);
    // Data may choose between values that are each in bounds.
    for (unsigned I = E.Operation == Op::Select; I < numOperands(E.Operation);
         ++I)
      Own |= Depends[E.Operands[I]];
    // As in ids ? ids[i] : i.
    if (ByLaunch.contains(Id))
      Own = Depends[E.Operands[1]] && Depends[E.Operands[2]];
    Depends.push_back(Own);
  }
  return Depends.back();
}

/// As in strides[d], where strides is in a struct that the kernel was given.
ExprId SoundEncoder::parameterElement(LoadInst &Load) {
  const DataLayout &DL = Load.getDataLayout();
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Fixed(64, 0);
  uint64_t Count = 0;
  Value *At = Load.getPointerOperand();
  for (; auto *GEP = dyn_cast<GEPOperator>(At); At = GEP->getPointerOperand()) {
    if (GEP->getPointerAddressSpace() != 0 ||
        !GEP->collectOffset(DL, 64, Scaled, Fixed))
      return symbol();
    if (!GEP->hasAllConstantIndices() &&
        GEP->getSourceElementType()->isArrayTy())
      Count = GEP->getSourceElementType()->getArrayNumElements();
  }
  auto *Param = dyn_cast<Argument>(At);
  if (!Param || !Param->hasByValAttr() || Scaled.size() != 1 || !Count ||
      Count > MostDimensions)
    return symbol();
  auto [Index, Scale] = Scaled.front();
  ExprId Chosen = read(Index, true), Result = unlikelySymbol();
  for (uint64_t I = 0; I < Count; ++I)
    if (std::optional<unsigned> Field =
            Kernel.Params.fieldAt(*Param, Fixed + Scale * I, Load.getType()))
      Result = L.make(Op::Select, L.equal(Chosen, L.constant(I)),
                      L.input({InputKind::Field, *Field}), Result);
  return Result;
}

ExprId SoundEncoder::fits(ExprId Value, unsigned Bits, bool IsSigned) {
  Wide Low = IsSigned ? -pow2(Bits - 1) : 0;
  return L.within(Value, Low, Low + pow2(Bits) - 1);
}

ExprId SoundEncoder::read(Value *V, bool IsSigned) {
  SaveAndRestore<const BasicBlock *> Nowhere(Current, nullptr);
  return isModelled(V) ? L.wrap(value(V), bitsOf(V), IsSigned) : symbol();
}

ExprId SoundEncoder::once(DenseMap<const Value *, ExprId> &Known, Value *V,
                          function_ref<ExprId()> Make) {
  if (auto It = Known.find(V); It != Known.end())
    return It->second;
  IsTooDeep |= Depth > Deepest;
  SaveAndRestore Deeper(Depth, Depth + 1);
  auto *I = dyn_cast<Instruction>(V);
  SaveAndRestore<const BasicBlock *> In(Current, I ? I->getParent() : nullptr);
  ExprId Result = isTooLarge() || !isModelled(V) ? symbol() : Make();
  // Each use of undef may see another value.
  return isa<UndefValue>(V) ? Result
                            : Known.try_emplace(V, Result).first->second;
}

/// Congruent to the bits of \p V.
ExprId SoundEncoder::value(Value *V) {
  return once(Values, V, [&] { return translate(V); });
}

ExprId SoundEncoder::translate(Value *V) {
  if (isChoice(V))
    return chosen(V, [&](Value *One) { return value(One); });
  if (auto *Phi = dyn_cast<PHINode>(V))
    return carried(*Phi);
  if (V->getType()->isPointerTy())
    return offset(V);
  if (auto *Constant = dyn_cast<ConstantInt>(V))
    return L.constant(Constant->getSExtValue());
  if (std::optional<unsigned> Index = Kernel.Params.fieldOf(V))
    return L.input({InputKind::Field, *Index});
  if (auto *Load = dyn_cast<LoadInst>(V))
    return parameterElement(*Load);
  if (auto *Compare = dyn_cast<ICmpInst>(V))
    return L.make(Op::Select, comparison(*Compare), L.constant(1),
                  L.constant(0));
  auto *I = dyn_cast<Instruction>(V);
  Algebra Numbers(*this, bitsOf(V));
  std::optional<ExprId> Result = I ? Numbers.lower(*I) : std::nullopt;
  if (!(L.asConstant(Numbers.IsDefined) >= 0))
    Risks.try_emplace(I, L.negate(Numbers.IsDefined));
  return Result ? *Result : symbol();
}

ExprId SoundEncoder::offset(Value *Pointer) {
  Derivation D = Kernel.Pointers.derivationOf(Pointer);
  if (D.Kind == Derivation::Root)
    return L.constant(0);
  if (D.Kind == Derivation::Same)
    return value(D.From);
  if (D.Kind != Derivation::Indexed)
    return symbol();
  return Algebra(*this, 64).indexed(*cast<GEPOperator>(Pointer), value(D.From),
                                    Kernel.Clean.getDataLayout());
}

ExprId SoundEncoder::origin(Value *Pointer) {
  return once(Origins, Pointer, [&] {
    if (auto From = Kernel.Pointers.originsOf(Pointer);
        From.Objects.size() == 1)
      return L.constant(From.Objects[0]);
    if (Value *Earlier = Kernel.Pointers.derivationOf(Pointer).From)
      return origin(Earlier);
    if (isChoice(Pointer))
      return chosen(Pointer, [&](Value *One) { return origin(One); });
    auto *Phi = dyn_cast<PHINode>(Pointer);
    std::optional<Induction> Stepped =
        Phi ? inductionOf(*Phi, *Loops.getLoopFor(Phi->getParent()))
            : std::nullopt;
    return Stepped ? origin(*Stepped->Start) : symbol();
  });
}

ExprId SoundEncoder::faults(const Access &A) {
  Algebra Numbers(*this, 64);
  ExprId IsWrong = L.truth(false), Length = 0;
  for (uint32_t Index : A.From.Objects) {
    Numbers.Accessed = Index;
    AccessBounds<ExprId> Bounds = boundsOf(A, Numbers);
    ExprId Address = Bounds.Offset;
    if (Kernel.Pointers.objects()[Index].Kind == ObjectKind::Buffer)
      Address = L.add(Address, L.input({InputKind::Skew, Index}));
    ExprId IsRight = L.atMost(L.make(Op::Mod, Address, L.constant(A.Alignment)),
                              L.constant(0));
    for (ExprId Slack : Bounds.slacks(L))
      IsRight = L.both(IsRight, Slack);
    ExprId IsOwn = A.From.Objects.size() == 1
                       ? L.truth(true)
                       : L.equal(origin(A.Pointer), L.constant(Index));
    IsWrong = L.either(IsWrong, L.both(IsOwn, L.negate(IsRight)));
    Length = Bounds.Length;
  }
  return L.all({reaches(A.First->getParent()),
                A.Predicate ? truth(A.Predicate) : L.truth(true),
                L.plus(Length, -1), IsWrong});
}

bool SoundEncoder::isChoice(const Value *V) const {
  const auto *Phi = dyn_cast<PHINode>(V);
  return Phi ? !Loops.isLoopHeader(Phi->getParent()) : isa<SelectInst>(V);
}

ExprId SoundEncoder::chosen(Value *Choice, function_ref<ExprId(Value *)> Of) {
  auto Select = [&](Value *Test, ExprId If, ExprId Then, ExprId Else) {
    auto Varies = [](const Expr &E) {
      return E.Operation == Op::Input &&
             is_contained({InputKind::ThreadIdx, InputKind::BlockIdx,
                           InputKind::Counter, InputKind::Symbol},
                          E.Source.Kind);
    };
    ExprId Result = L.make(Op::Select, If, Then, Else);
    if (Test && L[Result].Operation == Op::Select &&
        L[Result].Operands[0] == If && none_of(L.extract(truth(Test)), Varies))
      ByLaunch.insert(Result);
    return Result;
  };
  if (auto *I = dyn_cast<SelectInst>(Choice))
    return Select(I->getCondition(), truth(I->getCondition()),
                  Of(I->getTrueValue()), Of(I->getFalseValue()));
  // In one round, exactly one of the edges into a block is taken.
  auto &Phi = *cast<PHINode>(Choice);
  const DomTreeNode *Own = Dominators[Phi.getParent()];
  auto *Parting =
      Own ? dyn_cast<BranchInst>(Own->getIDom()->getBlock()->getTerminator())
          : nullptr;
  Value *Test =
      Parting && Parting->isConditional() ? Parting->getCondition() : nullptr;
  ExprId Result = Of(Phi.getIncomingValue(0));
  auto Blocks = distinct(Phi.blocks());
  for (const BasicBlock *Block : drop_begin(Blocks))
    Result = Select(Test, edge(Block, Phi.getParent()),
                    Of(Phi.getIncomingValueForBlock(Block)), Result);
  return Result;
}

std::optional<ExprId> SoundEncoder::isNull(Value *V) {
  if (auto *Bits = dyn_cast<PtrToIntInst>(V); Bits && bitsOf(V) == 64)
    V = Bits->getPointerOperand();
  if (!V->getType()->isPointerTy())
    return std::nullopt;
  auto IsGlobal = [](Value *Pointer) {
    return Pointer->getType()->getPointerAddressSpace() <=
           NVPTXAS::ADDRESS_SPACE_GLOBAL;
  };
  return once(Nulls, V, [&] {
    if (!IsGlobal(V))
      return symbol();
    if (isa<ConstantPointerNull>(V))
      return L.truth(true);
    if (isChoice(V))
      return chosen(V, [&](Value *One) { return *isNull(One); });
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(V))
      return *isNull(Cast->getPointerOperand());
    if (auto *GEP = dyn_cast<GEPOperator>(V)) {
      ExprId Moved = Algebra(*this, 64).indexed(*GEP, L.constant(0),
                                                Kernel.Clean.getDataLayout());
      return L.make(Op::Select, *isNull(GEP->getPointerOperand()),
                    L.equal(L.wrap(Moved, 64, true), L.constant(0)), symbol());
    }
    std::optional<unsigned> Field = Kernel.Params.fieldOf(V);
    for (auto [Index, O] : enumerate(Kernel.Pointers.objects()))
      if (O.Kind == ObjectKind::Buffer && O.Field == Field)
        return L.negate(L.input({InputKind::Skew, uint32_t(Index)}));
    return symbol();
  });
}

ExprId SoundEncoder::comparison(ICmpInst &Compare) {
  Value *Left = Compare.getOperand(0), *Right = Compare.getOperand(1);
  CmpInst::Predicate P = Compare.getPredicate();
  if (auto *Fixed = dyn_cast<Constant>(Right);
      Fixed && Fixed->isNullValue() && Compare.isEquality())
    if (std::optional<ExprId> Null = isNull(Left))
      return P == CmpInst::ICMP_EQ ? *Null : L.negate(*Null);
  if (Left->getType()->isPointerTy())
    return symbol();
  ExprId A = read(Left, !Compare.isUnsigned()),
         B = read(Right, !Compare.isUnsigned());
  return compare(L, P, A, B);
}

ExprId SoundEncoder::truth(Value *Condition) {
  ExprId Bit = value(Condition);
  if (const Expr &E = L[Bit];
      isa<ICmpInst>(Condition) && E.Operation == Op::Select)
    return E.Operands[0];
  return L.plus(L.wrap(Bit, 1, false), -1);
}

ExprId SoundEncoder::edge(const BasicBlock *From, const BasicBlock *To) {
  const Instruction *End = From->getTerminator();
  ExprId Taken = L.truth(true);
  if (auto *Branch = dyn_cast<BranchInst>(End);
      Branch && !all_equal(successors(From))) {
    Taken = truth(Branch->getCondition());
    Taken = Branch->getSuccessor(0) == To ? Taken : L.negate(Taken);
  } else if (auto *Switch = dyn_cast<SwitchInst>(End);
             Switch && isModelled(Switch->getCondition())) {
    Taken = goesTo(L, *Switch, To, read(Switch->getCondition(), true));
  } else if (!Branch) {
    IsTooDeep = true;
  }
  return L.both(reaches(From), Taken);
}

/// Those of a loop's variable, and of its next value.
static SmallVector<const User *> usersOf(const PHINode &Phi,
                                         const Loop &Around) {
  SmallVector<const User *> All(Phi.users());
  if (const BasicBlock *Latch = Around.getLoopLatch())
    if (auto *Next = dyn_cast<Instruction>(Phi.getIncomingValueForBlock(Latch)))
      append_range(All, Next->users());
  return All;
}

// After a loop, its values and its blocks stand for its last round.
ExprId SoundEncoder::reaches(const BasicBlock *Block) {
  if (auto It = Reached.find(Block); It != Reached.end())
    return It->second;
  IsTooDeep |= Depth > Deepest;
  if (isTooLarge())
    return L.truth(true);
  SaveAndRestore Deeper(Depth, Depth + 1);
  const Loop *Around =
      Loops.isLoopHeader(Block) ? Loops.getLoopFor(Block) : nullptr;
  ExprId Result = L.truth(Block->isEntryBlock());
  for (const BasicBlock *From : distinct(predecessors(Block)))
    if (!Around || !Around->contains(From))
      Result = L.either(Result, edge(From, Block));
  if (Around)
    for (const PHINode &Phi : Block->phis()) {
      // Only a variable that a test looks at says how far the loop goes.
      if (none_of(usersOf(Phi, *Around), IsaPred<ICmpInst, SExtInst, ZExtInst>))
        continue;
      value(const_cast<PHINode *>(&Phi));
      Result = L.both(Result, InRange.lookup_or(&Phi, L.truth(true)));
    }
  return Reached[Block] = Result;
}

ExprId SoundEncoder::counter(const Loop &Around) {
  Counted.insert(&Around);
  return L.input(
      {InputKind::Counter, uint32_t(find(Counted, &Around) - Counted.begin())});
}

/// What \p Own was in another \p Round. All that the loop does not compute from
/// its counter may then have been different.
ExprId SoundEncoder::inRound(const Loop &Around, ExprId Own, ExprId Round) {
  SaveAndRestore<const BasicBlock *> Nowhere(Current, nullptr);
  return Rewriter(L, L.all(), [&](Input In) {
    if (In.Kind == InputKind::Counter && Around.contains(Counted[In.Index]))
      return Counted[In.Index] == &Around ? Round : symbol();
    bool Varies =
        In.Kind == InputKind::Symbol &&
        (!SymbolsIn[In.Index] || Around.contains(SymbolsIn[In.Index]));
    return Varies ? symbol() : L.input(In);
  })(Own);
}

/// Each round before this one passed the loop's tests. That is said of the last
/// of them, and of the one in which two values that move steadily would meet.
ExprId SoundEncoder::stayedIn(const Loop &Around) {
  ExprId Rounds = counter(Around), Stays = L.truth(true);
  for (auto [Condition, IsTrue] : conditionsToStay(Around, Dominators)) {
    ExprId Holds = truth(Condition);
    Stays = L.both(Stays, IsTrue ? Holds : L.negate(Holds));
  }
  SmallVector<ExprId, 2> Earlier{L.plus(Rounds, -1)};
  for (auto [Left, Right] : equalitiesThatEnd(Around, Dominators)) {
    unsigned Bits = bitsOf(Left);
    ExprId From = value(Left), Gap = L.sub(value(Right), From);
    ExprId First = inRound(Around, Gap, L.constant(0));
    ExprId Rate =
        L.wrap(L.sub(inRound(Around, Gap, L.constant(1)), First), Bits, true);
    ExprId Sign = L.make(Op::Select, Rate, L.constant(1), L.constant(-1));
    Earlier.push_back(L.make(
        Op::Div, L.wrap(L.mul(L.mul(First, Sign), L.constant(-1)), Bits, false),
        L.mul(Rate, Sign)));
  }
  ExprId All = L.truth(true);
  for (ExprId Round : Earlier)
    All = L.both(All, L.either(L.negate(L.both(Round, L.less(Round, Rounds))),
                               inRound(Around, Stays, Round)));
  return All;
}

ExprId SoundEncoder::withEarlierRounds(ExprId Condition) {
  SmallPtrSet<const Loop *, 4> Added;
  for (size_t Before = -1; Before != Added.size() && !isTooLarge();) {
    Before = Added.size();
    for (const Expr &E : L.extract(Condition)) {
      if (E.Operation != Op::Input || E.Source.Kind != InputKind::Counter)
        continue;
      const Loop *Around = Counted[E.Source.Index];
      if (!Stayed.contains(Around)) {
        ExprId Own = stayedIn(*Around);
        Stayed[Around] = Own;
      }
      if (Added.insert(Around).second)
        Condition = L.both(Condition, Stayed[Around]);
    }
  }
  return Condition;
}

ExprId SoundEncoder::carried(PHINode &Phi) {
  const Loop &Around = *Loops.getLoopFor(Phi.getParent());
  auto Unknown = [&] {
    return isPeeled(*Phi.getParent()) ? unlikelySymbol() : symbol();
  };
  std::optional<Induction> Variable = inductionOf(Phi, Around);
  if (!Variable)
    return Unknown();
  auto IsField = [&](Value *V) { return Kernel.Params.fieldOf(V).has_value(); };
  // A power of two stops rising at 63, which only 32 bits never need.
  if (Variable->Kind == Induction::Adds
          ? !all_of(Variable->Steps,
                    [&](const Induction::Step &S) {
                      return isInvariant(S.Amount, Around, IsField) &&
                             bitsOf(S.At) == bitsOf(&Phi);
                    }) ||
                Variable->Steps.empty()
          : bitsOf(&Phi) > 32)
    return Unknown();
  Value *Start = *Variable->Start;
  auto *Next = cast<Instruction>(Variable->Next);
  bool IsSigned = isSignedOperation(*Next), IsUnsigned = false;
  for (const User *U : usersOf(Phi, Around)) {
    const auto *Compare = dyn_cast<ICmpInst>(U);
    IsSigned |= isa<SExtInst>(U) || (Compare && Compare->isSigned());
    IsUnsigned |= isa<ZExtInst>(U) || (Compare && Compare->isUnsigned());
  }
  ExprId Rounds = counter(Around), Now, Then;
  if (Variable->Kind == Induction::Halves) {
    bool Truncates = Next->getOpcode() == Instruction::SDiv;
    ExprId First = read(Start, Truncates || Next->isArithmeticShift()),
           Power = L.make(Op::Pow2, Rounds);
    return Truncates ? L.quotient(First, Power) : L.make(Op::Div, First, Power);
  }
  if (Variable->Kind == Induction::Doubles) {
    Now = L.mul(read(Start, IsSigned), L.make(Op::Pow2, Rounds));
    Then = L.mul(Now, L.constant(2));
  } else {
    ExprId Stride = L.constant(0);
    for (auto [At, Amount, Scale] : Variable->Steps) {
      // Overflows on the way are risks too.
      if (At != Next && isSignedOperation(*At))
        return Unknown();
      Stride = L.add(Stride, L.mul(read(Amount, true), L.constant(Scale)));
    }
    // What is never read as a number may wrap.
    if (Phi.getType()->isPointerTy() || (!IsSigned && !IsUnsigned))
      return L.add(value(Start), L.mul(Stride, Rounds));
    Now = L.add(read(Start, IsSigned), L.mul(Stride, Rounds));
    Then = L.add(Now, Stride);
  }
  InRange[&Phi] = fits(Now, bitsOf(&Phi), IsSigned);
  Risks[Next] =
      L.both(InRange[&Phi], L.negate(fits(Then, bitsOf(&Phi), IsSigned)));
  return Now;
}

} // namespace gpubounds
