// Address spaces stay as they are: x86 treats those below 256 as one. Clang
// gives a type the same layout on both sides, so offsets stay too.
#include "Builtins.h"
#include "Image.h"
#include "Threads.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace cudadouble {
namespace {

using Reasons = DenseMap<const Value *, std::string>;

/// The code never leaves this process, so it can hold host addresses.
Constant *hostAddress(const void *Address, Type *Pointer) {
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(Pointer->getContext()),
                       reinterpret_cast<uintptr_t>(Address)),
      Pointer);
}

size_t sizeOf(const GlobalVariable &G) {
  return G.getDataLayout().getTypeAllocSize(G.getValueType());
}

bool isShared(const GlobalVariable &G) {
  return G.getAddressSpace() == ADDRESS_SPACE_SHARED;
}

/// Lowers the intrinsics that are overloaded on the type that they access.
Value *lowerAccess(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  if (Name.starts_with("llvm.nvvm.ldu.global."))
    return B.CreateAlignedLoad(Call.getType(), Call.getArgOperand(0), Align(1));
  if (!Name.consume_front("llvm.nvvm.atomic."))
    return nullptr;
  constexpr auto Order = AtomicOrdering::SequentiallyConsistent;
  Value *Address = Call.getArgOperand(0), *Operand = Call.getArgOperand(1);
  if (Name.starts_with("cas.gen.i"))
    return B.CreateExtractValue(B.CreateAtomicCmpXchg(Address, Operand,
                                                      Call.getArgOperand(2), {},
                                                      Order, Order),
                                0);
  auto Operation = StringSwitch<AtomicRMWInst::BinOp>(Name)
                       .StartsWith("add.gen.i", AtomicRMWInst::Add)
                       .StartsWith("add.gen.f", AtomicRMWInst::FAdd)
                       .StartsWith("exch.gen.i", AtomicRMWInst::Xchg)
                       .StartsWith("and.gen.i", AtomicRMWInst::And)
                       .StartsWith("or.gen.i", AtomicRMWInst::Or)
                       .StartsWith("xor.gen.i", AtomicRMWInst::Xor)
                       .StartsWith("min.gen.i", AtomicRMWInst::Min)
                       .StartsWith("max.gen.i", AtomicRMWInst::Max)
                       .StartsWith("inc.gen.i", AtomicRMWInst::UIncWrap)
                       .StartsWith("dec.gen.i", AtomicRMWInst::UDecWrap)
                       .Default(AtomicRMWInst::BAD_BINOP);
  if (Operation == AtomicRMWInst::BAD_BINOP)
    return nullptr;
  return B.CreateAtomicRMW(Operation, Address, Operand, {}, Order);
}

/// Returns what is unsupported about the call, or nothing.
std::string lowerCall(CallInst &Call) {
  auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (!Asm && !(Callee && Callee->isDeclaration()))
    return "";
  StringRef Name = Asm ? Asm->getAsmString() : Callee->getName();
  if (void *Builtin = immortal<Builtins>().find(Name)) {
    Call.setCalledOperand(
        hostAddress(Builtin, PointerType::getUnqual(Call.getContext())));
    Call.setAttributes({});
    Call.setTailCall(false);
    for (unsigned I = 0; I < Call.arg_size(); ++I)
      if (Call.getArgOperand(I)->getType()->isIntegerTy(1))
        Call.addParamAttr(I, Attribute::ZExt);
    return "";
  }
  if (Asm) {
    // An empty statement only hides values from the optimiser, on any target.
    bool Portable = Name.trim().empty() && Call.getType()->isVoidTy();
    if (!Portable)
      return ("inline assembly '" + Name + "'").str();
    Call.eraseFromParent();
    return "";
  }
  if (Value *Lowered = lowerAccess(Call, Name)) {
    Call.replaceAllUsesWith(Lowered);
    Call.eraseFromParent();
    return "";
  }
  // The host's va_list is not the GPU's.
  if (Name.starts_with("llvm.nvvm.") || Name.starts_with("llvm.va_"))
    return ("intrinsic " + Name).str();
  return "";
}

/// A GPU divides by zero, and the least integer by -1, without a fault.
void guardDivision(Instruction &Divide) {
  IRBuilder<> B(&Divide);
  Type *Ty = Divide.getType();
  Value *Divisor = Divide.getOperand(1);
  Value *Faults = B.CreateIsNull(Divisor);
  if (Divide.getOpcode() == Instruction::SDiv ||
      Divide.getOpcode() == Instruction::SRem) {
    APInt Least = APInt::getSignedMinValue(Ty->getScalarSizeInBits());
    Value *IsLeast =
        B.CreateICmpEQ(Divide.getOperand(0), ConstantInt::get(Ty, Least));
    Value *IsMinusOne = B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(Ty));
    Faults = B.CreateOr(Faults, B.CreateAnd(IsLeast, IsMinusOne));
  }
  Divide.setOperand(1,
                    B.CreateSelect(Faults, ConstantInt::get(Ty, 1), Divisor));
}

Reasons lowerFunctions(Module &M) {
  Reasons Unsupported;
  for (Function &F : M) {
    for (StringRef Attribute : {"target-cpu", "target-features"})
      F.removeFnAttr(Attribute);
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (I.isIntDivRem())
        guardDivision(I);
      else if (auto *Call = dyn_cast<CallInst>(&I))
        if (std::string Why = lowerCall(*Call); !Why.empty())
          Unsupported.try_emplace(&F, Why);
    }
  }
  // Left alone, these would bind to host symbols of the same name. Weak ones
  // are empty objects such as threadIdx, which only lend their address.
  for (GlobalObject &G : M.global_objects())
    if (G.isDeclaration() && !G.getName().starts_with("llvm.") &&
        G.getAddressSpace() != ADDRESS_SPACE_SHARED &&
        !(isa<GlobalVariable>(G) && G.hasExternalWeakLinkage()))
      Unsupported[&G] = ("external symbol " + G.getName()).str();
  return Unsupported;
}

SetVector<const Constant *> reachableFrom(const Function &Root) {
  SetVector<const Constant *> Seen;
  Seen.insert(&Root);
  auto VisitOperands = [&](const User &U) {
    for (const Value *Operand : U.operands())
      if (auto *C = dyn_cast_or_null<Constant>(Operand))
        Seen.insert(C);
  };
  for (size_t Next = 0; Next < Seen.size();) {
    const Constant *C = Seen[Next++];
    VisitOperands(*C);
    if (auto *F = dyn_cast<Function>(C))
      for_each(instructions(F), VisitOperands);
  }
  return Seen;
}

Kernel describe(const Function &F, const Reasons &Unsupported) {
  Kernel K;
  K.Name = F.getName().str();
  for (const Constant *C : reachableFrom(F)) {
    if (K.Unsupported.empty())
      K.Unsupported = Unsupported.lookup(C);
    if (auto *G = dyn_cast<GlobalVariable>(C); G && isShared(*G))
      K.StaticShared += G->isDeclaration() ? 0 : sizeOf(*G);
  }
  if (Attribute Bounds = F.getFnAttribute("nvvm.maxntid"); Bounds.isValid()) {
    unsigned Threads = 1, Extent = 1;
    for (StringRef Text : split(Bounds.getValueAsString(), ','))
      if (to_integer(Text, Extent))
        Threads *= Extent;
    K.MaxThreads = std::min(K.MaxThreads, Threads);
  } else if (const char *Hungry = std::getenv("CUDA_DOUBLE_HUNGRY");
             Hungry && F.getName().contains(Hungry)) {
    K.MaxThreads /= 2;
  }
  return K;
}

/// Adds a KernelEntry that unpacks the parameters and calls F.
void addEntry(Function &F, Kernel &K) {
  const DataLayout &Layout = F.getDataLayout();
  IRBuilder<> B(F.getContext());
  Function *Entry = Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, "entry." + F.getName(), F.getParent());
  K.EntrySymbol = Entry->getName().str();
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", Entry));
  SmallVector<Value *> Arguments;
  for (Argument &A : F.args()) {
    Type *Ty = A.hasByValAttr() ? A.getParamByValType() : A.getType();
    Align Alignment = Layout.getABITypeAlign(Ty);
    if (A.hasByValAttr())
      Alignment = std::max(Alignment, A.getParamAlign().valueOrOne());
    size_t Offset = alignTo(K.ParameterBytes, Alignment);
    K.Parameters.push_back({Offset, Layout.getTypeAllocSize(Ty)});
    K.ParameterBytes = Offset + K.Parameters.back().Size;
    Value *Slot = B.CreatePtrAdd(Entry->getArg(0), B.getInt64(Offset));
    Arguments.push_back(A.hasByValAttr()
                            ? B.CreateAddrSpaceCast(Slot, A.getType())
                            : B.CreateLoad(Ty, Slot));
  }
  F.setCallingConv(CallingConv::C);
  B.CreateCall(&F, Arguments)->setAttributes(F.getAttributes());
  B.CreateRetVoid();
}

/// Launches are refused early, but a function pointer can still lead here.
void replaceUnsupported(Module &M, const Reasons &Unsupported) {
  for (GlobalVariable &G : M.globals())
    if (G.isDeclaration() && !isShared(G)) {
      G.setInitializer(Constant::getNullValue(G.getValueType()));
      G.setLinkage(GlobalValue::InternalLinkage);
    }
  for (Function &F : M) {
    if (!Unsupported.contains(&F))
      continue;
    F.deleteBody();
    F.setComdat(nullptr);
    F.setLinkage(GlobalValue::InternalLinkage);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
    B.CreateCall(
        FunctionType::get(B.getVoidTy(), {B.getPtrTy()}, false),
        hostAddress(reinterpret_cast<void *>(failUnsupported), B.getPtrTy()),
        {B.CreateGlobalString(Unsupported.lookup(&F))});
    B.CreateUnreachable();
  }
}

/// Static arrays lie side by side, and dynamic shared memory follows them.
void placeSharedMemory(Module &M) {
  // Room below the first array, so that a small underrun stays in the window.
  size_t End = 1024;
  for (bool Dynamic : {false, true})
    for (GlobalVariable &G : make_early_inc_range(M.globals())) {
      if (!isShared(G) || G.isDeclaration() != Dynamic)
        continue;
      End = alignTo(End, Dynamic ? Align(1024)
                                 : G.getPointerAlignment(M.getDataLayout()));
      G.replaceAllUsesWith(hostAddress(sharedWindow() + End, G.getType()));
      End += Dynamic ? 0 : sizeOf(G);
      G.eraseFromParent();
    }
  if (End + MaxSharedBytes > SharedWindowSize)
    reportFatalUsageError("cuda-double: too much shared memory in one module");
}

std::vector<Variable> exportVariables(Module &M) {
  std::vector<Variable> Variables;
  for (GlobalVariable &G : M.globals()) {
    bool IsConstant = G.getAddressSpace() == ADDRESS_SPACE_CONST;
    if (!G.hasName() || G.isDeclaration() ||
        !(IsConstant || G.getAddressSpace() == ADDRESS_SPACE_GLOBAL))
      continue;
    G.setLinkage(GlobalValue::ExternalLinkage);
    G.setVisibility(GlobalValue::DefaultVisibility);
    G.setComdat(nullptr);
    G.setConstant(false); // The host may write to any of them.
    Variables.push_back({G.getName().str(), sizeOf(G), IsConstant});
  }
  return Variables;
}

} // namespace

Image retarget(Module &M, const DataLayout &HostLayout) {
  StripDebugInfo(M);
  M.setDataLayout(HostLayout);
  M.setModuleInlineAsm("");
  for (StringRef Name : {"llvm.used", "llvm.compiler.used"})
    if (GlobalVariable *Used = M.getNamedGlobal(Name))
      Used->eraseFromParent();

  Image Result;
  Reasons Unsupported = lowerFunctions(M);
  for (Function &F : M)
    if (F.getCallingConv() == CallingConv::PTX_Kernel)
      addEntry(F, Result.Kernels.emplace_back(describe(F, Unsupported)));
  Result.Variables = exportVariables(M);
  replaceUnsupported(M, Unsupported);
  placeSharedMemory(M);
  return Result;
}

} // namespace cudadouble
