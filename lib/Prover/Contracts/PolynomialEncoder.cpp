#include "Prover/Contracts/PolynomialEncoder.h"
#include "Analysis/Bounds.h"
#include "Analysis/SharedAddresses.h"
#include "Prover/Operators.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

/// Below it are the launch's values and the block's and the thread's index.
constexpr unsigned FirstBlockLevel = 3;
constexpr Wide LargestAddress = pow2(62);

Interval rangeOfType(unsigned Bits, bool IsSigned) {
  return IsSigned ? Interval{-pow2(Bits - 1), pow2(Bits - 1) - 1}
                  : Interval{0, pow2(Bits) - 1};
}

Term derived(Polynomial Value, const Term &A, const Term &B) {
  Term Result{std::move(Value), A.Needs, A.Signed};
  Result.Needs |= B.Needs;
  for (const auto &Step : B.Signed)
    if (!is_contained(Result.Signed, Step))
      Result.Signed.push_back(Step);
  return Result;
}

/// For one instruction or access.
class PolynomialEncoder::Algebra : public Operators<Algebra, Term> {
public:
  Algebra(PolynomialEncoder &E, Value *Result, ProgramPoint Where)
      : E(E), Result(Result), Where(Where) {}
  Algebra(PolynomialEncoder &E, const Side &On)
      : E(E), Where(On.Where), On(&On) {}

  static Term constant(Wide Value) { return {Value}; }
  Term input(Input Source) { return {E.input(Source)}; }
  Term make(Op How, const Term &A, const Term &B = {}, const Term &C = {}) {
    return derived(E.Atoms.make(How, A.Value, B.Value, C.Value),
                   derived(0, A, B), C);
  }
  Term bits(Value *V) { return E.term(V); }
  Term read(Value *V, bool IsSigned) { return E.read(V, IsSigned, Where); }
  Term index(Value *V) { return E.bitsOf(V) == 64 ? bits(V) : read(V, true); }
  /// The result of a signed operation is in range already.
  Term signedOperand(Value *V) {
    auto *Earlier = dyn_cast<Instruction>(V);
    return Earlier && isSignedOperation(*Earlier) ? bits(V) : read(V, true);
  }
  Term mustFit(Term X) {
    X.Signed.emplace_back(X.Value, E.bitsOf(Result));
    return X;
  }
  Term definedIf(Term X, const Term &Slack) {
    E.rely(X, Slack.Value, Where, nullptr, {});
    return X;
  }
  Term dividedBy(Value *V, Term &B, function_ref<Term()> Make) {
    if (!E.GivenUp.count({V, Assumption::NotNegative})) {
      E.rely(B, B.Value - 1, Where, V, Assumption::NotNegative);
      return Make();
    }
    auto *Division = cast<Instruction>(Result);
    return derived(E.unknown(Result).Value,
                   E.settled(Division->getOperand(0), Where), B);
  }
  bool isNotNegative(Value *V, Term &X) {
    if (E.GivenUp.count({V, Assumption::NotNegative}))
      return false;
    E.rely(X, X.Value, Where, V, Assumption::NotNegative);
    return true;
  }
  Term unknown(Wide Low, Wide High) {
    return E.unknown(Result, Interval{Low, High});
  }

  Window<Term> objectWindow(const Access &) {
    return windowOf(E.Kernel.Pointers.objects()[On->Object], On->Object, *this);
  }
  Term offsetOf(const Access &, Value *Pointer) {
    return add(E.offsetIn(On->Object, Pointer, Where), On->Shift);
  }

private:
  PolynomialEncoder &E;
  Value *Result = nullptr;
  ProgramPoint Where;
  const Side *On = nullptr;
};

PolynomialEncoder::PolynomialEncoder(KernelAccesses &Kernel,
                                     const DominatorTree &Dominators,
                                     const LoopInfo &Loops,
                                     const Assumptions &GivenUp)
    : Kernel(Kernel), Dominators(Dominators), Loops(Loops), GivenUp(GivenUp) {
  ReversePostOrderTraversal<const Function *> Order(&Kernel.Clean);
  for (const BasicBlock *Block : Order)
    Levels.try_emplace(Block, FirstBlockLevel + Levels.size());
  IsReducible = !containsIrreducibleCFG<const BasicBlock *>(Order, Loops);
  Scopes.emplace_back();
  findDivisors();
}

unsigned PolynomialEncoder::bitsOf(const Value *V) const {
  return Kernel.Clean.getDataLayout().getTypeSizeInBits(V->getType());
}

const BasicBlock *PolynomialEncoder::blockOf(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I ? I->getParent() : &Kernel.Clean.getEntryBlock();
}

unsigned PolynomialEncoder::levelAt(const Value *V) const {
  return Levels.lookup(blockOf(V));
}

Polynomial PolynomialEncoder::input(Input Source) {
  auto [Kind, Index] = Source;
  if (Kind == InputKind::ThreadIdx || Kind == InputKind::BlockIdx) {
    Polynomial Last = input({Kind == InputKind::ThreadIdx ? InputKind::BlockDim
                                                          : InputKind::GridDim,
                             Index}) -
                      1;
    Polynomial Own = Atoms.input(Source, {0, Atoms.range(Last).High});
    Atoms[Own.top()].Known = {{Last - Own}};
    return Own;
  }
  if (unsigned Fixed = requiredThreads(Kernel.Clean, Index);
      Fixed && Kind == InputKind::BlockDim)
    return Fixed;
  if (unsigned Fixed = Kind == InputKind::ClusterBlocks
                           ? fixedClusterBlocks(Kernel.Clean)
                           : 0)
    return Fixed;
  Interval Range{-LargestAddress, LargestAddress};
  if (Kind == InputKind::Field) {
    const Field &F = Kernel.Params.fields()[Index];
    Polynomial Own = Atoms.input(Source, rangeOfType(8 * F.Bytes, F.IsSigned));
    Atoms[Own.top()].IsAddress = F.IsPointer;
    return Own;
  }
  if (Kind == InputKind::GridDim) {
    Range = {1, Index == 0 ? pow2(31) - 1 : 65535};
  } else if (Kind == InputKind::DynamicShared) {
    Range = rangeOfType(32, false);
  } else if (Kind == InputKind::ClusterBlocks) {
    Range = {1, LargestCluster};
  } else if (Kind == InputKind::BlockDim) {
    Range = {1, std::min(mostThreads(Kernel.Clean), Index == 2 ? 64u : 1024u)};
  }
  return Atoms.input(Source, Range);
}

ObligationId PolynomialEncoder::require(const Polynomial &Slack,
                                        ProgramPoint Where, bool IsGuess) {
  auto [It, IsNew] =
      KnownNeeds.try_emplace({Slack, Where.key(), IsGuess}, Needs.size());
  if (IsNew)
    Needs.push_back({Slack, Where, {}, {}, IsGuess});
  return It->second;
}

void PolynomialEncoder::rely(Term &T, const Polynomial &Slack,
                             ProgramPoint Where, Value *About,
                             Assumption Kind) {
  if (Atoms.isNeverNegative(Slack))
    return;
  ObligationId Id = require(Slack, Where);
  if (About)
    Needs[Id].RaisedBy.emplace(About, Kind);
  T.Needs.insert(Id);
}

Term PolynomialEncoder::settle(Term T, ProgramPoint Where) {
  for (const auto &[Result, Bits] : std::exchange(T.Signed, {})) {
    Interval Fits = rangeOfType(Bits, true);
    rely(T, Result - *Fits.Low, Where, nullptr, {});
    rely(T, *Fits.High - Result, Where, nullptr, {});
  }
  return T;
}

Term PolynomialEncoder::settled(Value *V, ProgramPoint Where) {
  return settle(term(V), Where);
}

Polynomial PolynomialEncoder::wrap(const Polynomial &P, unsigned Bits,
                                   bool IsSigned) {
  Wide Low = *rangeOfType(Bits, IsSigned).Low;
  return Atoms.modulo(P - Low, pow2(Bits)) + Low;
}

Term PolynomialEncoder::read(Value *V, bool IsSigned, ProgramPoint Where) {
  Term T = settled(V, Where);
  unsigned Bits = bitsOf(V);
  Assumption Fits =
      IsSigned ? Assumption::FitsSigned : Assumption::FitsUnsigned;
  if (T.Value.asConstant() || GivenUp.count({V, Fits})) {
    T.Value = wrap(T.Value, Bits, IsSigned);
    return T;
  }
  Interval Range = rangeOfType(Bits, IsSigned);
  rely(T, T.Value - *Range.Low, Where, V, Fits);
  rely(T, *Range.High - T.Value, Where, V, Fits);
  return T;
}

Term PolynomialEncoder::offsetIn(unsigned Object, Value *Pointer,
                                 ProgramPoint Where) {
  Term Address = settled(Pointer, Where);
  // mapa gives another address, at the same offset.
  bool IsVariable = isa<GlobalVariable>(Kernel.Pointers.rootOf(Object));
  for (Value *At = Pointer; At && IsVariable;
       At = Kernel.Pointers.derivationOf(At).From)
    if (isMappedToRank(*At)) {
      Term Before = offsetIn(Object, cast<User>(At)->getOperand(0), Where);
      return derived(Address.Value - term(At).Value + Before.Value, Address,
                     Before);
    }
  Address.Value = Address.Value - term(Kernel.Pointers.rootOf(Object)).Value;
  return Address;
}

ObligationSet PolynomialEncoder::staysInside(const Access &A, const Side &On) {
  Algebra Numbers(*this, On);
  ObligationSet Needed;
  // No thread may come here with a null pointer.
  if (Kernel.Pointers.objects()[On.Object].Kind == ObjectKind::Null &&
      On.Where.Narrowed) {
    Needed.insert(require(-1, On.Where));
    return Needed;
  }
  for (const Term &Slack : boundsOf(A, Numbers).slacks(Numbers)) {
    Needed |= Slack.Needs;
    Needed.insert(require(Slack.Value, On.Where));
  }
  return Needed;
}

ObligationSet PolynomialEncoder::endsInside(const Access &A, Wide End,
                                            Value *More) {
  // Guards are of no use to a number, and would only take time.
  ProgramPoint Where = More && !Kernel.Params.fieldOf(More)
                           ? ProgramPoint(A)
                           : &Kernel.Clean.getEntryBlock();
  Term Length = More ? read(More, false, Where) : Term();
  Side Only{A.From.Objects[0], Where};
  Term Size = Algebra(*this, Only).objectWindow(A).After;
  Length.Needs.insert(require(Size.Value - End - Length.Value, Where));
  return Length.Needs;
}

ObligationSet PolynomialEncoder::hasClusterOf(unsigned Least, unsigned Unit) {
  Polynomial Blocks = input({InputKind::ClusterBlocks, 0});
  BasicBlock *Entry = &Kernel.Clean.getEntryBlock();
  ObligationSet Needed;
  Needed.insert(require(Blocks - Least, Entry));
  if (Unit > 1)
    Needed.insert(require(-Atoms.modulo(Blocks, Unit), Entry));
  return Needed;
}

ObligationId PolynomialEncoder::hasFlatBlock() {
  return require(Polynomial(2) - input({InputKind::BlockDim, 1}) -
                     input({InputKind::BlockDim, 2}),
                 &Kernel.Clean.getEntryBlock());
}

/// How the users of \p V read it. Either answer is sound.
static bool looksSigned(const Value *V) {
  bool Unsigned = V->getType()->isPointerTy() || V->getType()->isIntegerTy(1);
  if (!V->hasUseList())
    return !Unsigned;
  for (const User *U : V->users()) {
    const auto *I = dyn_cast<Instruction>(U);
    const auto *Compare = dyn_cast<ICmpInst>(U);
    if (!I)
      continue;
    if (isa<SExtInst>(I) || isSignedOperation(*I) ||
        (Compare && Compare->isSigned()))
      return true;
    Unsigned |= (Compare && Compare->isUnsigned()) ||
                is_contained<unsigned>({Instruction::ZExt, Instruction::UDiv,
                                        Instruction::URem, Instruction::LShr},
                                       I->getOpcode());
  }
  return !Unsigned;
}

Term PolynomialEncoder::unknown(Value *V, std::optional<Interval> Range) {
  if (!Range)
    Range = isa<AllocaInst, GlobalVariable>(V)
                ? Interval{0, LargestAddress}
                : rangeOfType(bitsOf(V), looksSigned(V));
  AtomId Id = Atoms.unknown(levelAt(V), *Range);
  Atoms[Id].IsLoaded =
      isa<Instruction>(V) && cast<Instruction>(V)->mayReadFromMemory();
  return {Polynomial::of(Id)};
}

Term PolynomialEncoder::term(Value *V) {
  if (auto It = Terms.find(V); It != Terms.end())
    return It->second;
  constexpr unsigned DeepestNesting = 200, MostSignedSteps = 16,
                     MostNeeds = 512;
  ++Nesting;
  bool IsTooDeep = Nesting > DeepestNesting && !isa<ConstantData>(V);
  Term T = IsTooDeep ? Term() : encode(V);
  // A value too deep to follow may hide an overflow, so nothing rests on it.
  // A chain that is met a little at a time shows its depth in its needs.
  if (IsTooDeep || T.Needs.size() > MostNeeds) {
    T = unknown(V);
    T.Needs.insert(require(-1, blockOf(V)));
  }
  if (T.Signed.size() > MostSignedSteps || T.Value.isTooLarge())
    T = settle(T, blockOf(V));
  if (T.Value.isTooLarge())
    T.Value = unknown(V).Value;
  T = Terms.try_emplace(V, T).first->second;
  if (Nesting == 1)
    finishLoops();
  --Nesting;
  return T;
}

Term PolynomialEncoder::encode(Value *V) {
  if (auto *Constant = dyn_cast<ConstantInt>(V))
    return {bitsOf(V) == 1 ? Wide(Constant->isOne())
                           : Wide(Constant->getSExtValue())};
  if (isa<ConstantPointerNull>(V))
    return {};
  if (std::optional<unsigned> Index = Kernel.Params.fieldOf(V))
    return {input({InputKind::Field, *Index})};
  if (auto *GEP = dyn_cast<GEPOperator>(V))
    return all_of(GEP->indices(),
                  [&](Value *Index) { return bitsOf(Index) <= 64; })
               ? Algebra(*this, V, blockOf(V))
                     .indexed(*GEP, term(GEP->getPointerOperand()),
                              Kernel.Clean.getDataLayout())
               : unknown(V);
  // Generic and specific addresses differ, but not in how they move.
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(V))
    return term(Cast->getPointerOperand());
  auto *I = dyn_cast<Instruction>(V);
  return I ? encodeInstruction(*I) : unknown(V);
}

/// For x | c and x ^ c. The search bounds this more easily than the exact
/// value.
std::optional<Term> PolynomialEncoder::withLowBitsChanged(Instruction &I) {
  Value *Left;
  const APInt *Bits;
  if (!match(&I, m_CombineOr(m_c_Or(m_Value(Left), m_APInt(Bits)),
                             m_c_Xor(m_Value(Left), m_APInt(Bits)))) ||
      match(&I, m_Not(m_Value())))
    return std::nullopt;
  Term A = term(Left);
  Wide Span = pow2(Bits->getActiveBits());
  if (A.Value.isUniform() || A.Value.content() % Span == 0)
    return std::nullopt;
  Wide Least = I.getOpcode() == Instruction::Or ? Bits->getZExtValue() : 0;
  return derived(Atoms.divide(A.Value, Span) * Span +
                     unknown(&I, Interval{Least, Span - 1}).Value,
                 A);
}

/// PTX clamps a shift that is too wide. In its source that is undefined, so the
/// launch is asked not to make one.
std::optional<Term> PolynomialEncoder::withoutClamp(Instruction &I) {
  Value *By, *Plain;
  const APInt *Width;
  if (!match(&I, m_Select(m_SpecificICmp(ICmpInst::ICMP_ULT, m_Value(By),
                                         m_APInt(Width)),
                          m_Value(Plain), m_Constant())) ||
      !Width->isPowerOf2() || Width->ugt(64) ||
      !(match(Plain, m_Shift(m_Value(), m_Value())) ||
        (Plain == By && any_of(I.users(),
                               [](User *U) {
                                 return cast<Instruction>(U)->isShift() ||
                                        isa<CastInst>(U);
                               }))) ||
      GivenUp.count({&I, Assumption::NotNegative}))
    return std::nullopt;
  Term Amount = read(By, false, I.getParent());
  if (!Amount.Value.isUniform())
    return std::nullopt;
  rely(Amount, Polynomial(Width->getZExtValue() - 1) - Amount.Value,
       I.getParent(), &I, Assumption::NotNegative);
  Term Own = term(Plain);
  return derived(Own.Value, Own, Amount);
}

Term PolynomialEncoder::encodeInstruction(Instruction &I) {
  auto IsModelled = [&](Value *V) {
    return V->getType()->isIntOrPtrTy() && bitsOf(V) <= 64;
  };
  if (!all_of(I.operand_values(), IsModelled))
    return unknown(&I);
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return isMerge(*Phi) ? encodeMerge(*Phi) : encodeCarried(*Phi);
  if (std::optional<Term> Plain = withoutClamp(I))
    return *Plain;
  if (isa<SelectInst>(I))
    return encodeSelect(I, I.getOperand(0), term(I.getOperand(1)),
                        term(I.getOperand(2)));
  if (isa<ICmpInst>(I))
    return encodeSelect(I, &I, {1}, {0});
  if (match(&I, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size>()))
    return {input({InputKind::DynamicShared, 0})};
  if (std::optional<Term> Quotient = asQuotient(I))
    return *Quotient;
  if (std::optional<Term> Loose = withLowBitsChanged(I))
    return *Loose;
  if (!isa<CastInst>(I) || isa<SExtInst, ZExtInst>(I)) {
    std::optional<Term> Lowered = Algebra(*this, &I, I.getParent()).lower(I);
    if (Lowered && (I.getOpcode() == Instruction::Add ||
                    I.getOpcode() == Instruction::Sub))
      Lowered->Value = Atoms.withRemainders(Lowered->Value);
    return Lowered ? *Lowered : unknown(&I);
  }

  Value *From = I.getOperand(0);
  if (bitsOf(&I) > bitsOf(From))
    return read(From, false, I.getParent());
  // The integer is the address in one space, which the terms do not tell apart.
  if (isa<PtrToIntInst>(I) && From->getType()->getPointerAddressSpace() != 0)
    return unknown(&I);
  Term T = term(From);
  // SROA packs neighbouring fields into one integer.
  std::optional<unsigned> Index = Kernel.Params.fieldOf(From);
  if (bitsOf(&I) == 1 ||
      (isa<TruncInst>(I) && Index && !Kernel.Params.isDeclaredInteger(*Index)))
    T.Value = wrap(T.Value, bitsOf(&I), bitsOf(&I) > 1);
  return T;
}

} // namespace gpubounds
