#include "Instrument/Variants.h"
#include "Analysis/CallEffects.h"
#include "Normalize/SharedTables.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned NumParts = Position::parts().size();

Constant *Counters::address(unsigned Index) const {
  Type *Int = Type::getInt64Ty(Array->getContext());
  return ConstantExpr::getPtrToInt(
      ConstantExpr::getGetElementPtr(Int, Array,
                                     ConstantInt::get(Int, First + Index)),
      Int);
}

std::optional<unsigned> Counters::numberAt(Value *Address) const {
  auto *Cast = dyn_cast<PtrToIntOperator>(Address);
  const DataLayout &DL = cast<GlobalValue>(Array)->getDataLayout();
  APInt Offset(64, 0);
  if (!Cast || !isa<Constant>(Cast) ||
      Cast->getPointerOperandType() != Array->getType() ||
      Cast->getPointerOperand()->stripAndAccumulateConstantOffsets(
          DL, Offset, /*AllowNonInbounds=*/true) != Array)
    return std::nullopt;
  return Offset.getZExtValue() / sizeof(uint64_t);
}

static FunctionType *withMore(const Function &F, unsigned Count, Type *Each) {
  SmallVector<Type *> Params(F.getFunctionType()->params());
  Params.append(Count, Each);
  return FunctionType::get(F.getReturnType(), Params, false);
}

Function &checkedFunction(Function &Original) {
  unsigned Count = abi::NumFunctionExtras +
                   NumParts * count_if(Original.args(), carriesBounds);
  return *cast<Function>(
      Original.getParent()
          ->getOrInsertFunction(
              checkedFunctionSymbol(Original.getName()),
              withMore(Original, Count,
                       Type::getInt64Ty(Original.getContext())))
          .getCallee());
}

CallInst *callHelper(IRBuilder<> &B, StringRef Name, Type *Result,
                     ArrayRef<Value *> Arguments, MemoryEffects Effects) {
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  CallInst *Call =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                       ("__gpubounds_" + Name).str(),
                       FunctionType::get(Result, Types, false)),
                   Arguments);
  Call->setMemoryEffects(Effects);
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

bool isHelper(const Function &F) {
  return F.getName().starts_with("__gpubounds_") && !isKernel(F) &&
         !F.getName().starts_with(checkedFunctionSymbol(""));
}

bool callsProgram(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    return isa<CallBase>(I) && entersProgram(cast<CallBase>(I));
  });
}

/// Gives the variant its own __shared__ arrays. With a second user they would
/// be optimised and laid out differently in the original.
void KernelVariant::separateSharedMemory() {
  // A function that is still called knows only the original's arrays.
  if (callsProgram(Kernel.Clean))
    return;
  SmallSetVector<GlobalVariable *, 8> Used;
  SmallVector<StringRef> Assembly;
  for (Instruction &I : instructions(Kernel.Clean))
    for (Value *Operand : I.operands())
      if (auto *Asm = dyn_cast<InlineAsm>(Operand))
        Assembly.push_back(Asm->getAsmString());
      else if (isa<ConstantExpr, ConstantAggregate, GlobalVariable>(Operand))
        Used.insert_range(variablesIn(*cast<Constant>(Operand), false));
  // So do an initialiser and the text of inline PTX.
  SmallPtrSet<GlobalVariable *, 8> Fixed;
  for (GlobalVariable *Global : Used)
    if (Global->hasInitializer())
      Fixed.insert_range(variablesIn(*Global->getInitializer(), true));
  for (GlobalVariable *Global : Used) {
    if (Global->isDeclaration() || Fixed.contains(Global) ||
        Global->getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
        any_of(Assembly, [&](StringRef Text) {
          return Text.contains(Global->getName());
        }))
      continue;
    auto *Own = new GlobalVariable(
        *Copy->getParent(), Global->getValueType(), false,
        GlobalValue::InternalLinkage, UndefValue::get(Global->getValueType()),
        "__gpubounds_shared", nullptr, GlobalValue::NotThreadLocal,
        Global->getAddressSpace());
    Own->setAlignment(Global->getAlign());
    Map[Global] = Own;
  }
}

/// Programs read an array of floats as float4s, and trust the layout that the
/// original happens to get.
void KernelVariant::keepArraysAligned() {
  for (const Access &A : Kernel.All)
    for (unsigned Index : A.From.Objects) {
      Value *Root = Kernel.Pointers.rootOf(Index), *Own = Map.lookup(Root);
      if (auto *Local = dyn_cast_or_null<AllocaInst>(Own))
        Local->setAlignment(std::max(Local->getAlign(), Align(A.Alignment)));
      else if (auto *Shared = dyn_cast_or_null<GlobalVariable>(Own);
               Shared && Shared != Root)
        Shared->setAlignment(
            std::max(Shared->getAlign().valueOrOne(), Align(A.Alignment)));
    }
}

void KernelVariant::declareKernel() {
  unsigned NumExtras = abi::NumFixedExtras;
  for (auto [Index, O] : enumerate(Kernel.Pointers.objects()))
    if (O.Kind == ObjectKind::Buffer) {
      FirstExtraOfBuffer[Index] = NumExtras;
      NumExtras += abi::NumBufferExtras;
    }
  Extras.resize(NumExtras);
  Copy = Function::Create(
      withMore(Kernel.Clean, 1,
               PointerType::getUnqual(Kernel.Clean.getContext())),
      GlobalValue::InternalLinkage, "", Kernel.Clean.getParent());
  separateSharedMemory();
}

KernelVariant::KernelVariant(KernelAccesses &Kernel, Counters Counts,
                             Function *Into)
    : Kernel(Kernel), Counts(Counts), Copy(Into) {
  if (!Into)
    declareKernel();
  for (auto [Old, New] : zip_first(Kernel.Clean.args(), Copy->args()))
    Map[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Kernel.Clean, Map,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  // The optimiser infers nothing about a weak function's parameters, and
  // read-only loads need that.
  Copy->setLinkage(GlobalValue::ExternalLinkage);
  Copy->removeFnAttr(Attribute::Memory);
  keepArraysAligned();
  if (Into)
    return;
  // As a grid constant, it has an address without being copied.
  LLVMContext &Context = Copy->getContext();
  Copy->addParamAttrs(Kernel.Clean.arg_size(),
                      AttrBuilder(Context)
                          .addByValAttr(ArrayType::get(
                              Type::getInt64Ty(Context), Extras.size()))
                          .addAlignmentAttr(sizeof(uint64_t))
                          .addAttribute("nvvm.grid_constant"));
}

Value *KernelVariant::operator()(Value *InClean) {
  return MapValue(InClean, Map, RF_NoModuleLevelChanges);
}

Value *KernelVariant::extras() {
  Argument *Given = Copy->getArg(Kernel.Clean.arg_size());
  IRBuilder<> B(&Copy->getEntryBlock().front());
  return B.CreateIntToPtr(Given, B.getPtrTy());
}

Value *KernelVariant::extra(unsigned Index) {
  if (Extras.empty())
    return Copy->getArg(Kernel.Clean.arg_size() + Index);
  IRBuilder<> B(&Copy->getEntryBlock().front());
  if (!Extras[Index])
    Extras[Index] = B.CreateLoad(
        B.getInt64Ty(),
        B.CreateConstInBoundsGEP1_64(B.getInt64Ty(), extras(), Index));
  return Extras[Index];
}

std::optional<unsigned> KernelVariant::numberOfExtra(Value *V) const {
  const auto *Found = find(Extras, V);
  if (Found == Extras.end())
    return std::nullopt;
  return Found - Extras.begin();
}

/// The optimiser drops a test of an index's sign if it knows the limit's.
Value *KernelVariant::elementsOf(unsigned Buffer) {
  auto *Count = cast<LoadInst>(
      extra(FirstExtraOfBuffer.at(Buffer) + abi::BufferElements));
  Count->setMetadata(
      LLVMContext::MD_range,
      MDBuilder(Count->getContext())
          .createRange(APInt(64, 0), APInt(64, abi::MostElements + 1)));
  return Count;
}

Value *KernelVariant::table() {
  return Extras.empty() ? extra(abi::FunctionTable) : extra(abi::ExtraTable);
}

Position KernelVariant::entryOf(unsigned Object) {
  if (auto It = FirstExtraOfBuffer.find(Object); It != FirstExtraOfBuffer.end())
    return {Counts.address(Object), extra(It->second + abi::BufferStart),
            extra(It->second + abi::BufferBefore),
            extra(It->second + abi::BufferBytes)};
  auto *Param = cast<Argument>(Kernel.Pointers.rootOf(Object));
  unsigned Next =
      abi::NumFunctionExtras +
      NumParts * std::count_if(Kernel.Clean.arg_begin(), Param, carriesBounds);
  Position Passed;
  for (auto Part : Position::parts())
    Passed.*Part = extra(Next++);
  return Passed;
}

} // namespace gpubounds
