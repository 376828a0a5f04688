#include "Frontend/Ptx/Frame.h"
#include "Frontend/Ptx/Recovery/Recovery.h"
#include "Frontend/Ptx/Source.h"
#include "Normalize/DeadCode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace gpubounds::ptx {

Frame::Frame(const Function &From, llvm::Function &To, ModuleLifter &Shared)
    : From(From), To(To), Shared(Shared),
      B(BasicBlock::Create(To.getContext(), "", &To)),
      PointerRegisters(pointerRegistersOf(From)) {
  if (Shared.indexesSharedItself() &&
      count_if(Shared.Whole.Functions, std::mem_fn(&Function::HasBody)) == 1)
    Staged = stagedPointersOf(From, Shared.Whole);
  IsLibrarys = none_of(From.Body, [&](const Statement &S) {
    DILocation *Where = Shared.locate(S.From, To, /*IsLibrarys=*/false);
    return Where && Where->getFilename() != PtxFileName;
  });
  // The entry block holds only the locals.
  BasicBlock *First = BasicBlock::Create(To.getContext(), "", &To);
  B.CreateBr(First);
  B.SetInsertPoint(First);
  B.SetCurrentDebugLocation(
      DILocation::get(To.getContext(), 0, 0, To.getSubprogram()));
  for (auto [D, Given] :
       zip(concat<const Declaration>(From.Params, From.Results), To.args())) {
    if (D.Space != "param" || (From.IsKernel && !From.Results.empty()))
      Shared.refuse("gpubounds does not support the parameter " + D.Name);
    Names[{0, D.Name}] = {&D, nullptr, &Given,
                          !D.IsArray && Given.getArgNo() < From.Params.size()};
  }
}

void Frame::enter(const Statement &S) {
  Current = &S, Scope = S.Scope;
  if (DILocation *Where = Shared.locate(S.From, To, IsLibrarys))
    B.SetCurrentDebugLocation(Where);
}

void Frame::refuse() {
  const DILocation *Where = B.getCurrentDebugLocation();
  std::string Source =
      Where->getLine()
          ? (", from " + Where->getFilename() + ":" + Twine(Where->getLine()))
                .str()
          : "";
  Shared.refuse("gpubounds does not support " +
                (Current->Kind == Statement::Declare
                     ? "the declaration of " + Current->Declared.Name
                     : "the operands or the use of " + Current->Text) +
                " in line " + Twine(Current->Line) + " of its PTX" + Source);
}

AllocaInst *Frame::addLocal(Type *T, StringRef Name) {
  return IRBuilder<>(To.getEntryBlock().getTerminator())
      .CreateAlloca(T, nullptr, Name);
}

void Frame::declare(const Declaration &D) {
  Entity New{&D};
  if (!D.Bits || (D.Space == "reg" ? D.IsArray : D.NumNames != 0))
    return refuse();
  if (D.Space == "local" || D.Space == "param") {
    AllocaInst *Local = addLocal(ArrayType::get(B.getInt8Ty(), D.bytes()));
    Local->setAlignment(D.align());
    New.Place = Local;
  } else if (D.Space == "shared") {
    New.Place = Shared.variable(D);
  } else if (D.Space != "reg") {
    return refuse();
  }
  (D.NumNames ? Numbered : Names)[{Scope, D.Name}] = New;
}

void Frame::addLabel(const Statement &S) {
  if (!Names.try_emplace({S.Scope, S.Text}, Entity{nullptr, &S}).second)
    Shared.refuse("its PTX has the label " + S.Text + " twice");
}

const Frame::Entity *Frame::find(StringRef Name) const {
  for (unsigned In = Scope;; In = From.Parents[In]) {
    if (auto It = Names.find({In, Name}); It != Names.end())
      return &It->second;
    for (StringRef Stem = Name; !Stem.empty() && isDigit(Stem.back());) {
      Stem = Stem.drop_back();
      auto It = Numbered.find({In, Stem});
      if (uint64_t Index; It != Numbered.end() &&
                          to_integer(Name.substr(Stem.size()), Index, 10) &&
                          utostr(Index) == Name.substr(Stem.size()) &&
                          Index < It->second.Declared->NumNames)
        return &It->second;
    }
    if (!In)
      return nullptr;
  }
}

const Statement *Frame::label(const Operand &O) const {
  const Entity *Found = find(O.Text);
  return Found ? Found->Label : nullptr;
}

AllocaInst *Frame::registerNamed(StringRef Name) {
  const Entity *Found = find(Name);
  if (!Found || Found->Label || Found->Place)
    return nullptr;
  AllocaInst *&Register = Registers[{Found, Name}];
  if (!Register) {
    // PTX may read what it has not written, and then gets some value.
    Type *T = B.getIntNTy(Found->Declared->Bits);
    Register = addLocal(T, Name.ltrim('%'));
    IRBuilder<> AtStart(To.getEntryBlock().getTerminator());
    AtStart.CreateStore(AtStart.CreateFreeze(PoisonValue::get(T)), Register);
  }
  return Register;
}

Value *Frame::pointerTo(StringRef Variable) {
  const Entity *Found = find(Variable);
  if (!Found) {
    GlobalVariable *Global = Shared.variable(Variable);
    return Global && !borrowedName(*Global).empty()
               ? B.CreateAddrSpaceCast(Global, B.getPtrTy())
               : Global;
  }
  if (Found->Place && Found->Declared->Space == "local")
    return B.CreateAddrSpaceCast(Found->Place,
                                 B.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL));
  return Found->IsScalarParameter ? nullptr : Found->Place;
}

Value *Frame::scalarParameter(StringRef Name) {
  const Entity *Found = find(Name);
  return Found && Found->IsScalarParameter
             ? B.CreatePtrToInt(Found->Place,
                                B.getIntNTy(Found->Declared->Bits))
             : nullptr;
}

Value *Frame::load(AllocaInst &Register) {
  return B.CreateLoad(Register.getAllocatedType(), &Register);
}

Value *Frame::addressOf(Value *Pointer, unsigned Bits) {
  // Constants and parameters are lifted to generic addresses, which are long.
  if (Bits < 64 && !Pointer->getType()->getPointerAddressSpace())
    refuse();
  // The prover does not look into a constant expression.
  return B.Insert(new PtrToIntInst(Pointer, B.getIntNTy(Bits)));
}

Value *Frame::asLoadedInto(StringRef Register, Value *Loaded) {
  if (!Loaded->getType()->isIntegerTy(64) ||
      !PointerRegisters.contains(Register))
    return Loaded;
  // Looked up, an address that has left its buffer would pass for the next's.
  if (Value *Base = scalarParameter(Staged.lookup(Current)))
    return B.CreateAdd(Base, B.CreateFreeze(B.CreateSub(Loaded, Base)));
  return addressOf(B.CreateIntToPtr(Loaded, B.getPtrTy()));
}

Value *Frame::number(const Operand &O, unsigned Bits, bool IsFloat) {
  std::optional<uint64_t> Value = IsFloat ? std::nullopt : O.integer();
  if (uint64_t Exact;
      !O.Sign && (Bits == 32 || Bits == 64) &&
      O.Text.starts_with_insensitive(Bits == 32 ? "0f" : "0d") &&
      to_integer(O.Text.substr(2), Exact, 16))
    Value = Exact;
  if (!Value || Bits > 64)
    return nullptr;
  return Bits == 1 ? B.getInt1(*Value != 0)
                   : B.getInt(APInt(64, *Value).trunc(Bits));
}

Value *Frame::specialRegister(StringRef Name) {
  if (Name == "WARP_SZ")
    return B.getInt32(32);
  if (Name == "%cluster_ctarank")
    return B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank, {});
  auto [Stem, Axis] = Name.split('.');
  if (Name != "%laneid" && Name != "%dynamic_smem_size" &&
      !(is_contained({"%tid", "%ntid", "%ctaid", "%nctaid"}, Stem) &&
        is_contained({"x", "y", "z"}, Axis)))
    return nullptr;
  // No other block is ever launched.
  uint64_t Threads = 0;
  for (const Directive &D : From.Directives)
    if (size_t Index = Axis.empty() ? 0 : Axis[0] - 'x';
        D.Name == ".reqntid" && Stem.ends_with("tid"))
      Threads = Index < D.Values.size() ? D.Values[Index] : 1;
  if (Threads > 1024)
    Threads = 0;
  if (Threads && Stem == "%ntid")
    return B.getInt32(Threads);
  if (Threads == 1)
    return B.getInt32(0);
  CallInst *Read = B.CreateIntrinsic(
      Intrinsic::lookupIntrinsicID(
          ("llvm.nvvm.read.ptx.sreg." + Name.drop_front()).str()),
      {});
  if (Threads)
    Read->addRangeRetAttr({APInt(32, 0), APInt(32, Threads)});
  return Read;
}

Value *Frame::read(const Operand &O, unsigned Bits, bool IsFloat) {
  if (O.Kind != Operand::Word || !Bits)
    return nullptr;
  Value *V = nullptr;
  if (O.isNumber())
    V = number(O, Bits, IsFloat);
  else if (O.Sign == '-' || (O.Sign && Bits != 1))
    return nullptr;
  else if (AllocaInst *Register = registerNamed(O.Text))
    V = load(*Register);
  else if (Value *Pointer = pointerTo(O.Text))
    V = addressOf(Pointer, Bits);
  else
    V = specialRegister(O.Text);
  if (!V || V->getType()->getIntegerBitWidth() < Bits)
    return nullptr;
  V = B.CreateTrunc(V, B.getIntNTy(Bits));
  if (O.Offset)
    V = B.CreateAdd(V, B.getInt(APInt(64, O.Offset).sextOrTrunc(Bits)));
  return O.Sign == '!' ? B.CreateNot(V) : V;
}

Value *Frame::guard() {
  Value *Holds = Current->Guard ? read(*Current->Guard, 1) : nullptr;
  if (Current->Guard && !Holds)
    refuse();
  return Holds;
}

void Frame::write(const Operand &O, Value *V, bool IsSigned) {
  if (AllocaInst *Register = registerNamed(O.Text))
    B.CreateStore(B.CreateIntCast(V, Register->getAllocatedType(), IsSigned),
                  Register);
  else if (O.Text != "_")
    refuse();
}

/// Removes what nothing needs, and the blocks that only lead on.
static void tidy(llvm::Function &F) {
  eraseUnneeded(F, IsaPred<LoadInst>);
  for (BasicBlock &Block : make_early_inc_range(drop_begin(F)))
    if (!MergeBlockIntoPredecessor(&Block) && Block.size() == 1 &&
        Block.getSingleSuccessor() && Block.getSinglePredecessor() &&
        Block.getSingleSuccessor()->phis().empty())
      TryToSimplifyUncondBranchFromEmptyBlock(&Block);
  for (BasicBlock &Block : F)
    ConstantFoldTerminator(&Block, /*DeleteDeadConditions=*/true);
  removeUnreachableBlocks(F);
}

/// LLVM's promotion searches a block from its start for each register that is
/// both written and read there. Unrolled code has thousands of them.
static void forwardWithinBlocks(llvm::Function &F,
                                ArrayRef<AllocaInst *> Registers) {
  DenseSet<Value *> IsRegister(Registers.begin(), Registers.end());
  for (BasicBlock &Block : F) {
    DenseMap<Value *, Value *> Held;
    for (Instruction &I : make_early_inc_range(Block))
      if (auto *Store = dyn_cast<StoreInst>(&I);
          Store && IsRegister.contains(Store->getPointerOperand())) {
        Held[Store->getPointerOperand()] = Store->getValueOperand();
      } else if (Value *Known = isa<LoadInst>(I) ? Held.lookup(I.getOperand(0))
                                                 : nullptr) {
        I.replaceAllUsesWith(Known);
        I.eraseFromParent();
      }
  }
}

void Frame::finish() {
  removeUnreachableBlocks(To);
  DominatorTree Dominators(To);
  auto All = to_vector(make_second_range(Registers));
  forwardWithinBlocks(To, All);
  PromoteMemToReg(All, Dominators);
  tidy(To);
  recoverTopHalves(To);
  restoreTopBits(To);
  recoverDivisions(To, recoverSums(To));
  tidy(To);
  recoverPointers(To);
  tidy(To);
}

} // namespace gpubounds::ptx
