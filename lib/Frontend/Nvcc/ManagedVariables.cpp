#include "Frontend/Nvcc/Passes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/Error.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral Section = "__gpubounds_managed";
// The operands of __cudaRegisterVar, and of __cudaRegisterManagedVar.
constexpr unsigned CallModule = 0, CallVariable = 1;

static void markForBackEnd(GlobalVariable &Variable) {
  LLVMContext &Context = Variable.getContext();
  Variable.setSection("");
  Variable.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(Context, {ValueAsMetadata::get(&Variable),
                                         MDString::get(Context, "managed"),
                                         ValueAsMetadata::get(ConstantInt::get(
                                             Type::getInt32Ty(Context), 1))}));
}

static GlobalVariable *zeroed(Module &M, Type *Of, const Twine &Name) {
  return new GlobalVariable(M, Of, false, GlobalValue::InternalLinkage,
                            Constant::getNullValue(Of), Name);
}

/// As nvcc does it: cudart fills in a pointer when it loads the module, which
/// the first use asks for.
static void defineAccessor(Function &Accessor, GlobalVariable &Shadow) {
  Module &M = *Shadow.getParent();
  IRBuilder<> B(M.getContext());
  GlobalVariable *Address = zeroed(M, B.getPtrTy(), "managed.address"),
                 *Handle = zeroed(M, B.getPtrTy(), "managed.module"),
                 *IsLoaded = zeroed(M, B.getInt8Ty(), "managed.loaded");
  for (User *U : make_early_inc_range(Shadow.users()))
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledOperand()->getName() == "__cudaRegisterVar") {
      Call->setCalledFunction(M.getOrInsertFunction("__cudaRegisterManagedVar",
                                                    Call->getFunctionType()));
      Call->setArgOperand(CallVariable, Address);
      IRBuilder<>(Call).CreateStore(Call->getArgOperand(CallModule), Handle);
    }

  Accessor.setLinkage(Shadow.getLinkage());
  Accessor.setVisibility(Shadow.getVisibility());
  auto *Entry = BasicBlock::Create(M.getContext(), "", &Accessor),
       *Load = BasicBlock::Create(M.getContext(), "", &Accessor),
       *Done = BasicBlock::Create(M.getContext(), "", &Accessor);
  B.SetInsertPoint(Entry);
  B.CreateCondBr(B.CreateIsNull(B.CreateLoad(B.getInt8Ty(), IsLoaded)), Load,
                 Done);
  B.SetInsertPoint(Load);
  B.CreateStore(B.CreateCall(M.getOrInsertFunction("__cudaInitModule",
                                                   B.getInt8Ty(), B.getPtrTy()),
                             B.CreateLoad(B.getPtrTy(), Handle)),
                IsLoaded);
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  B.CreateRet(B.CreateLoad(B.getPtrTy(), Address));
}

/// The globals whose initialisers hold the address of \p Shadow.
static SmallSetVector<GlobalVariable *, 4> holdersOf(GlobalVariable &Shadow) {
  SmallSetVector<GlobalVariable *, 4> Holders;
  Shadow.removeDeadConstantUsers();
  for (SmallVector<User *> Work(Shadow.users()); !Work.empty();) {
    User *U = Work.pop_back_val();
    if (auto *Holder = dyn_cast<GlobalVariable>(U))
      Holders.insert(Holder);
    else if (isa<Constant>(U))
      append_range(Work, U->users());
  }
  return Holders;
}

/// clang fills a local such as void *Arguments[] = {&Managed} from a constant.
static Error expandInitialiser(GlobalVariable &Holder) {
  if (Holder.getName().starts_with(".offloading.entry"))
    return createStringError(
        "cannot be in relocatable code that clang links, as with CMake's "
        "CUDA_SEPARABLE_COMPILATION; use cudaMallocManaged");
  if (!Holder.hasPrivateLinkage() || !Holder.isConstant() ||
      !all_of(Holder.users(), IsaPred<MemCpyInst>))
    return createStringError("has no constant address, so it cannot be in the "
                             "initialiser of " +
                             demangle(Holder.getName()));
  for (User *U : make_early_inc_range(Holder.users())) {
    auto *Copy = cast<MemCpyInst>(U);
    IRBuilder<>(Copy).CreateAlignedStore(Holder.getInitializer(),
                                         Copy->getDest(), Copy->getDestAlign());
    Copy->eraseFromParent();
  }
  Holder.eraseFromParent();
  return Error::success();
}

static Error redirectHost(GlobalVariable &Shadow) {
  Module &M = *Shadow.getParent();
  removeFromUsedLists(M, [&](Constant *Kept) { return Kept == &Shadow; });
  // Other files call it by this name.
  Function *Accessor = Function::Create(
      FunctionType::get(Shadow.getType(), false), GlobalValue::ExternalLinkage,
      Shadow.getName() + ".managed", M);
  Accessor->setDoesNotThrow();
  // This list has the linker look for what other files define.
  if (GlobalVariable *Needed = M.getNamedGlobal("__clang_gpu_used_external"))
    Shadow.replaceUsesWithIf(Accessor, [&](Use &U) {
      return U.getUser() == Needed->getInitializer();
    });
  for (GlobalVariable *Holder : holdersOf(Shadow))
    if (Error Failure = expandInitialiser(*Holder))
      return Failure;
  if (!Shadow.isDeclaration())
    defineAccessor(*Accessor, Shadow);
  convertUsersOfConstantsToInstructions(&Shadow);
  Shadow.removeDeadConstantUsers();
  while (!Shadow.use_empty()) {
    Use &U = *Shadow.use_begin();
    auto *At = cast<Instruction>(U.getUser());
    if (auto *Phi = dyn_cast<PHINode>(At)) {
      BasicBlock *From = Phi->getIncomingBlock(U);
      Phi->setIncomingValueForBlock(
          From, IRBuilder<>(From->getTerminator()).CreateCall(Accessor));
    } else {
      U.set(IRBuilder<>(At).CreateCall(Accessor));
    }
  }
  Shadow.eraseFromParent();
  return Error::success();
}

PreservedAnalyses manageVariables(Module &M) {
  SmallVector<GlobalVariable *> Managed;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getSection() == Section)
      Managed.push_back(&Variable);
  for (GlobalVariable *Variable : Managed)
    if (M.getTargetTriple().isNVPTX())
      markForBackEnd(*Variable);
    else if (Error Failure = redirectHost(*Variable))
      M.getContext().emitError("gpubounds: the __managed__ variable " +
                               demangle(Variable->getName()) + " " +
                               toString(std::move(Failure)));
  return Managed.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

} // namespace gpubounds
