#include "Prover/Symbolic/SoundEncoder.h"
#include "Normalize/Assumptions.h"
#include "Normalize/Peeling.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

constexpr unsigned Deepest = 400;

std::optional<Input> dimensionReadBy(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  // Under __block_size__, a launch's numbers are not the kernel's geometry.
  if (!Name.consume_front("llvm.nvvm.read.ptx.sreg.") ||
      Call->getFunction()->hasFnAttribute("nvvm.blocksareclusters"))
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

static unsigned bitsOf(const Value *V) {
  return V->getType()->isIntegerTy() ? V->getType()->getIntegerBitWidth() : 64;
}

static bool isModelled(const Value *V) {
  return V->getType()->isIntOrPtrTy() && bitsOf(V) <= 64;
}

SoundEncoder::SoundEncoder(KernelAccesses &Kernel, Logic &L)
    : Kernel(Kernel), L(L), Dominators(Kernel.Clean), Loops(Dominators) {
  ReversePostOrderTraversal<const Function *> Order(&Kernel.Clean);
  IsReducible = !containsIrreducibleCFG<const BasicBlock *>(Order, Loops);
}

ExprId SoundEncoder::symbol() {
  return L.input({InputKind::Symbol, NumSymbols++});
}

ExprId SoundEncoder::unlikelySymbol() {
  Unlikely.insert(NumSymbols);
  return symbol();
}

bool SoundEncoder::dependsOnData(ExprId Number) const {
  std::vector<bool> Depends;
  for (const Expr &E : L.extract(Number)) {
    bool Own = E.Operation == Op::Input && E.Source.Kind == InputKind::Symbol &&
               !Unlikely.contains(E.Source.Index);
    // Data may choose between values that are each in bounds.
    for (unsigned I = E.Operation == Op::Select; I < numOperands(E.Operation);
         ++I)
      Own |= Depends[E.Operands[I]];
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
  return isModelled(V) ? L.wrap(value(V), bitsOf(V), IsSigned) : symbol();
}

/// Congruent to the bits of \p V.
ExprId SoundEncoder::value(Value *V) {
  if (auto It = Values.find(V); It != Values.end())
    return It->second;
  IsTooDeep |= Depth > Deepest;
  SaveAndRestore Deeper(Depth, Depth + 1);
  ExprId Result = isTooLarge() || !isModelled(V) ? symbol() : translate(V);
  // Each use of undef may see another value.
  return isa<UndefValue>(V) ? Result
                            : Values.try_emplace(V, Result).first->second;
}

ExprId SoundEncoder::translate(Value *V) {
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Loops.isLoopHeader(Phi->getParent()) ? carried(*Phi) : merge(*Phi);
  if (auto *Select = dyn_cast<SelectInst>(V))
    return L.make(Op::Select, truth(Select->getCondition()),
                  value(Select->getTrueValue()),
                  value(Select->getFalseValue()));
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
  if (isa<TruncInst>(V))
    return value(cast<User>(V)->getOperand(0));
  if (isa<SExtInst, ZExtInst>(V))
    return read(cast<User>(V)->getOperand(0), isa<SExtInst>(V));
  if (auto *Binary = dyn_cast<BinaryOperator>(V))
    return Binary->isIntDivRem()        ? division(*Binary)
           : Binary->isBitwiseLogicOp() ? bitwise(*Binary)
                                        : arithmetic(*Binary);
  auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call ? intrinsic(*Call) : symbol();
}

ExprId SoundEncoder::offset(Value *Pointer) {
  Derivation D = Kernel.Pointers.derivationOf(Pointer);
  if (D.Kind == Derivation::Root)
    return L.constant(0);
  if (D.Kind == Derivation::Same)
    return value(D.From);
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Fixed(64, 0);
  const DataLayout &DL = Kernel.Clean.getDataLayout();
  if (D.Kind != Derivation::Indexed ||
      DL.getIndexTypeSizeInBits(Pointer->getType()) != 64 ||
      !cast<GEPOperator>(Pointer)->collectOffset(DL, 64, Scaled, Fixed))
    return symbol();
  ExprId Sum = L.plus(value(D.From), Fixed.getSExtValue());
  for (auto &[Index, Scale] : Scaled)
    Sum =
        L.add(Sum, L.mul(read(Index, true), L.constant(Scale.getSExtValue())));
  return Sum;
}

ExprId SoundEncoder::arithmetic(BinaryOperator &I) {
  unsigned Opcode = I.getOpcode(), Bits = bitsOf(&I);
  bool IsSigned = isSignedOperation(I),
       Divides = I.isShift() && Opcode != Instruction::Shl;
  auto Operand = [&](unsigned Index) {
    return IsSigned || Divides
               ? read(I.getOperand(Index), Opcode != Instruction::LShr)
               : value(I.getOperand(Index));
  };
  ExprId A = Operand(0),
         B = I.isShift() ? read(I.getOperand(1), false) : Operand(1);
  ExprId Result =
      I.isShift() ? L.make(Divides ? Op::Div : Op::Mul, A, L.make(Op::Pow2, B))
      : Opcode == Instruction::Add ? L.add(A, B)
      : Opcode == Instruction::Sub ? L.sub(A, B)
                                   : L.mul(A, B);
  // The optimised kernel may compute anything where the source is undefined.
  ExprId IsDefined =
      L.both(IsSigned ? fits(Result, Bits, true) : L.truth(true),
             I.isShift() ? L.less(B, L.constant(Bits)) : L.truth(true));
  if (!(L.asConstant(IsDefined) >= 0))
    Risks.try_emplace(&I, L.negate(IsDefined));
  return Result;
}

ExprId SoundEncoder::division(BinaryOperator &I) {
  bool IsSigned =
      I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem;
  ExprId A = read(I.getOperand(0), IsSigned),
         B = read(I.getOperand(1), IsSigned);
  ExprId Quotient = IsSigned ? L.quotient(A, B) : L.make(Op::Div, A, B);
  bool IsRemainder =
      I.getOpcode() == Instruction::SRem || I.getOpcode() == Instruction::URem;
  return L.make(Op::Select, L.plus(B, -1),
                IsRemainder ? L.sub(A, L.mul(Quotient, B)) : Quotient,
                unlikelySymbol());
}

ExprId SoundEncoder::bitwise(BinaryOperator &I) {
  ExprId A = read(I.getOperand(0), false), B = read(I.getOperand(1), false);
  ExprId Both =
      bitsOf(&I) == 1 ? L.make(Op::Min, A, B) : L.make(Op::BitAnd, A, B);
  Wide Shared = I.getOpcode() == Instruction::Or ? 1 : 2;
  return I.getOpcode() == Instruction::And
             ? Both
             : L.sub(L.add(A, B), L.mul(Both, L.constant(Shared)));
}

ExprId SoundEncoder::intrinsic(CallBase &Call) {
  if (std::optional<Input> Dimension = dimensionReadBy(&Call))
    return L.input(*Dimension);
  auto Argument = [&](unsigned Index, bool IsSigned) {
    return read(Call.getArgOperand(Index), IsSigned);
  };
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&Call))
    return L.make(Extreme->isMin() ? Op::Min : Op::Max,
                  Argument(0, Extreme->isSigned()),
                  Argument(1, Extreme->isSigned()));
  switch (Intrinsic::ID Id = Call.getIntrinsicID()) {
  case Intrinsic::nvvm_mulhi_i:
  case Intrinsic::nvvm_mulhi_ui:
  case Intrinsic::nvvm_mulhi_ll:
  case Intrinsic::nvvm_mulhi_ull: {
    bool IsSigned =
        Id == Intrinsic::nvvm_mulhi_i || Id == Intrinsic::nvvm_mulhi_ll;
    return L.make(Op::Div, L.mul(Argument(0, IsSigned), Argument(1, IsSigned)),
                  L.constant(pow2(bitsOf(&Call))));
  }
  case Intrinsic::expect:
    return value(Call.getArgOperand(0));
  case Intrinsic::nvvm_read_ptx_sreg_warpsize:
    return L.constant(32);
  case Intrinsic::nvvm_read_ptx_sreg_laneid:
    return L.make(Op::Mod, symbol(), L.constant(32));
  default:
    return symbol();
  }
}

/// In one round, exactly one of the edges into a block is taken.
ExprId SoundEncoder::merge(PHINode &Phi) {
  ExprId Result = value(Phi.getIncomingValue(0));
  auto Blocks = distinct(Phi.blocks());
  for (const BasicBlock *Block : drop_begin(Blocks))
    Result = L.make(Op::Select, edge(Block, Phi.getParent()),
                    value(Phi.getIncomingValueForBlock(Block)), Result);
  return Result;
}

ExprId SoundEncoder::comparison(ICmpInst &Compare) {
  Value *Left = Compare.getOperand(0), *Right = Compare.getOperand(1);
  CmpInst::Predicate P = Compare.getPredicate();
  if (Left->getType()->isPointerTy()) {
    std::optional<unsigned> Field = Kernel.Params.fieldOf(Left);
    const std::vector<Object> &Objects = Kernel.Pointers.objects();
    auto It = find_if(Objects, [&](const Object &O) {
      return O.Kind == ObjectKind::Buffer && O.Field == Field;
    });
    if (It == Objects.end() || !Compare.isEquality() ||
        !isa<ConstantPointerNull>(Right))
      return symbol();
    ExprId IsGiven = L.input({InputKind::Skew, uint32_t(It - Objects.begin())});
    return P == CmpInst::ICMP_NE ? IsGiven : L.negate(IsGiven);
  }
  ExprId A = read(Left, !Compare.isUnsigned()),
         B = read(Right, !Compare.isUnsigned());
  ExprId Holds = Compare.isEquality()                     ? L.equal(A, B)
                 : ICmpInst::isLT(P) || ICmpInst::isGE(P) ? L.less(A, B)
                                                          : L.atMost(A, B);
  return P == CmpInst::ICMP_NE || ICmpInst::isGE(P) || ICmpInst::isGT(P)
             ? L.negate(Holds)
             : Holds;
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
  } else if (auto *Switch = dyn_cast<SwitchInst>(End)) {
    bool IsDefault = Switch->getDefaultDest() == To;
    ExprId Chosen = read(Switch->getCondition(), true),
           Matches = L.truth(false);
    for (const auto &Case : Switch->cases())
      if ((Case.getCaseSuccessor() == To) != IsDefault)
        Matches = L.either(
            Matches,
            L.equal(Chosen, read(const_cast<ConstantInt *>(Case.getCaseValue()),
                                 true)));
    Taken = IsDefault ? L.negate(Matches) : Matches;
  } else if (!Branch) {
    IsTooDeep = true;
  }
  return L.both(reaches(From), Taken);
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
      if (none_of(Phi.users(), IsaPred<ICmpInst, SExtInst, ZExtInst>))
        continue;
      value(const_cast<PHINode *>(&Phi));
      Result = L.both(Result, InRange.lookup_or(&Phi, L.truth(true)));
    }
  return Reached[Block] = Result;
}

ExprId SoundEncoder::counter(const Loop &Around) {
  return L.input(
      {InputKind::Counter,
       Counters.try_emplace(&Around, Counters.size()).first->second});
}

bool SoundEncoder::isInvariant(Value *V, const Loop &Around, unsigned Depth) {
  return Around.isLoopInvariant(V) || Kernel.Params.fieldOf(V) ||
         dimensionReadBy(V) ||
         (Depth && isa<BinaryOperator, CastInst>(V) &&
          !cast<Instruction>(V)->isIntDivRem() &&
          all_of(cast<User>(V)->operand_values(), [&](Value *Operand) {
            return isInvariant(Operand, Around, Depth - 1);
          }));
}

ExprId SoundEncoder::carried(PHINode &Phi) {
  const Loop &Around = *Loops.getLoopFor(Phi.getParent());
  auto Unknown = [&] {
    return isPeeled(*Phi.getParent()) ? unlikelySymbol() : symbol();
  };
  if (!Around.getLoopPredecessor() || !Around.getLoopLatch() ||
      !Phi.getType()->isIntegerTy())
    return Unknown();
  Value *Start = Phi.getIncomingValueForBlock(Around.getLoopPredecessor()),
        *Step;
  auto *Next = dyn_cast<Instruction>(
      Phi.getIncomingValueForBlock(Around.getLoopLatch()));
  if (!Next)
    return Unknown();
  auto Self = m_Specific(&Phi);
  bool IsSub = match(Next, m_Sub(Self, m_Value(Step)));
  bool IsSigned = isSignedOperation(*Next) || any_of(Phi.users(), [](User *U) {
                    return isa<SExtInst>(U) ||
                           (isa<ICmpInst>(U) && cast<ICmpInst>(U)->isSigned());
                  });
  ExprId Rounds = counter(Around), Now, Then;
  if (bool IsLogical = match(Next, m_LShr(Self, m_One())) ||
                       match(Next, m_UDiv(Self, m_SpecificInt(2)));
      IsLogical || match(Next, m_AShr(Self, m_One())) ||
      match(Next, m_SDiv(Self, m_SpecificInt(2)))) {
    // The power stops rising at 63, by when nothing is left to halve.
    if (bitsOf(&Phi) > 32)
      return Unknown();
    ExprId First = read(Start, !IsLogical), Power = L.make(Op::Pow2, Rounds);
    return Next->getOpcode() == Instruction::SDiv
               ? L.quotient(First, Power)
               : L.make(Op::Div, First, Power);
  }
  if (bitsOf(&Phi) <= 32 && (match(Next, m_Shl(Self, m_One())) ||
                             match(Next, m_c_Mul(Self, m_SpecificInt(2))))) {
    Now = L.mul(read(Start, IsSigned), L.make(Op::Pow2, Rounds));
    Then = L.mul(Now, L.constant(2));
  } else if ((IsSub || match(Next, m_c_Add(Self, m_Value(Step)))) &&
             isInvariant(Step, Around)) {
    ExprId Stride = L.mul(read(Step, true), L.constant(IsSub ? -1 : 1));
    Now = L.add(read(Start, IsSigned), L.mul(Stride, Rounds));
    Then = L.add(Now, Stride);
  } else {
    return Unknown();
  }
  InRange[&Phi] = fits(Now, bitsOf(&Phi), IsSigned);
  Risks[Next] =
      L.both(InRange[&Phi], L.negate(fits(Then, bitsOf(&Phi), IsSigned)));
  return Now;
}

} // namespace gpubounds
