#include "Host/Origins/Holders.h"
#include "Host/Calls.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned Deepest = 48, MostSteps = 64;

Argument *parameterFor(CallBase &Call, unsigned Argument) {
  Function *Callee = Call.getCalledFunction();
  return Callee && Argument < Callee->arg_size() ? Callee->getArg(Argument)
                                                 : nullptr;
}

/// The function that is called, if all that it does can be seen, and is over
/// when it returns.
static Function *bodyOf(CallBase &Call) {
  Function *F = Call.getCalledFunction();
  return F && !F->isDeclaration() && !F->isInterposable() &&
                 !F->isPresplitCoroutine()
             ? F
             : nullptr;
}

static bool isAdded(const User *U) {
  const auto *Call = dyn_cast<CallBase>(U);
  return Call && Call->getCalledFunction() &&
         Call->getCalledFunction()->getName().starts_with("__gpubounds_");
}

static bool isDistance(const User *U) {
  return isa<SubOperator>(U) &&
         all_of(U->operand_values(), IsaPred<PtrToIntOperator>);
}

/// A local pointer that is only ever read and assigned, as a whole.
static bool isPlainVariable(Value *Memory) {
  auto *Local = dyn_cast<AllocaInst>(Memory);
  return Local && Local->getAllocatedType()->isPointerTy() &&
         all_of(Local->users(), [&](User *U) {
           if (auto *Store = dyn_cast<StoreInst>(U))
             return Store->getValueOperand() != Local;
           return isa<LifetimeIntrinsic>(U) ||
                  (isa<LoadInst>(U) && U->getType()->isPointerTy());
         });
}

/// As in ++p.
static bool stepsItsVariable(const StoreInst &Store) {
  auto *Step = dyn_cast<GetElementPtrInst>(Store.getValueOperand());
  return Step && getLoadStorePointerOperand(Step->getPointerOperand()) ==
                     Store.getPointerOperand();
}

/// The one store, apart from steps, to a variable that is only another name, as
/// `this`, references and iterators are. Null for any other memory.
static StoreInst *onlyStoreTo(Value *Variable) {
  if (!isPlainVariable(Variable))
    return nullptr;
  return find_singleton<StoreInst>(Variable->users(), [](User *U, bool) {
    auto *Store = dyn_cast<StoreInst>(U);
    return Store && !stepsItsVariable(*Store) ? Store : nullptr;
  });
}

/// Whether it is a call of CUDA that keeps none of its arguments.
static bool writesAtOnce(const Function *F) {
  constexpr StringLiteral Deferring[] = {"Callback", "HostFunc", "UserObject"};
  return F && isCudaCall(*F) && none_of(Deferring, [&](StringRef Part) {
           return F->getName().contains(Part);
         });
}

static bool containsPointer(Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), containsPointer);
}

Value *Holders::sourceOf(Value *Address) {
  if (auto *Step = dyn_cast<GetElementPtrInst>(Address))
    return Step->getPointerOperand();
  if (auto *Load = dyn_cast<LoadInst>(Address)) {
    StoreInst *Store = onlyStoreTo(Load->getPointerOperand());
    return Store ? Store->getValueOperand() : nullptr;
  }
  auto *Call = dyn_cast<CallBase>(Address);
  Function *F = Call ? bodyOf(*Call) : nullptr;
  Argument *Param = F ? returnedBy(*F) : nullptr;
  return Param ? Call->getArgOperand(Param->getArgNo()) : nullptr;
}

Argument *Holders::returnedBy(Function &F) {
  auto ReturnOf = [](BasicBlock &Block, bool) {
    return dyn_cast<ReturnInst>(Block.getTerminator());
  };
  if (Returned.try_emplace(&F).second && F.getReturnType()->isPointerTy() &&
      Depth < Deepest)
    if (auto *Return = find_singleton<ReturnInst>(F, ReturnOf)) {
      SaveAndRestore Deeper(Depth, Depth + 1);
      auto *Param =
          dyn_cast_if_present<Argument>(holderAt(Return->getReturnValue()));
      Returned[&F] = Param && !Param->hasByValAttr() ? Param : nullptr;
    }
  return Returned[&F];
}

Value *Holders::holderAt(Value *Address) {
  for (unsigned Steps = 0;
       Address && Address->getType()->isPointerTy() && Steps < MostSteps;
       ++Steps, Address = sourceOf(Address)) {
    if (isa<Argument>(Address))
      return Address;
    if (auto *Local = dyn_cast<AllocaInst>(Address))
      return Local->isStaticAlloca() && !Local->isArrayAllocation() &&
                     containsPointer(Local->getAllocatedType())
                 ? Local
                 : nullptr;
  }
  return nullptr;
}

SmallVector<Use *> Holders::usesOf(Value &Holder) {
  SmallVector<Use *> Uses;
  SmallVector<Value *> Addresses{&Holder};
  while (!Addresses.empty())
    for (Use &U : Addresses.pop_back_val()->uses()) {
      User *By = U.getUser();
      if (auto *Store = dyn_cast<StoreInst>(By);
          Store && U.getOperandNo() == 0 &&
          onlyStoreTo(Store->getPointerOperand())) {
        for (User *Reader : Store->getPointerOperand()->users())
          if (isa<LoadInst>(Reader) && !stepsItsVariable(*Store))
            Addresses.push_back(Reader);
      } else if (!isAdded(By)) {
        Uses.push_back(&U);
        if (!isa<LoadInst>(By) && By->getType()->isPointerTy() &&
            sourceOf(By) == U.get())
          Addresses.push_back(By);
      }
    }
  return Uses;
}

Effect Holders::effectOf(Use &Address) {
  User *By = Address.getUser();
  if (isa<LoadInst, GetElementPtrInst, CmpInst, LifetimeIntrinsic>(By))
    return Effect::Reads;
  if (isa<PtrToIntInst>(By))
    return all_of(By->users(),
                  [](User *U) { return isAdded(U) || isDistance(U); })
               ? Effect::Reads
               : Effect::Keeps;
  // What only may be an address in the holder, as the result of std::min.
  auto IsOnlyRead = [&](Value *V) { return effectOn(*V) == Effect::Reads; };
  if (isa<PHINode, SelectInst>(By))
    return IsOnlyRead(By) ? Effect::Reads : Effect::Keeps;
  if (auto *Store = dyn_cast<StoreInst>(By)) {
    if (Address.getOperandNo())
      return Effect::Writes;
    Value *Into = Store->getPointerOperand();
    return Lists.contains(getUnderlyingObject(Into)) ||
                   (isPlainVariable(Into) &&
                    all_of(Into->users(),
                           [&](User *U) {
                             return !isa<LoadInst>(U) || IsOnlyRead(U);
                           }))
               ? Effect::Reads
               : Effect::Keeps;
  }
  // Its callers then follow the result.
  if (auto *Return = dyn_cast<ReturnInst>(By)) {
    if (!returnedBy(*Return->getFunction()))
      MayReturnAddress.insert(Return->getFunction());
    return Effect::Reads;
  }
  auto *Call = dyn_cast<CallBase>(By);
  if (!Call || !Call->isArgOperand(&Address) || Call->isMustTailCall())
    return Effect::Keeps;
  unsigned Number = Call->getArgOperandNo(&Address);
  if (Call->isByValArgument(Number))
    return Effect::Reads;
  if (isa<MemIntrinsic>(Call))
    return Number ? Effect::Reads : Effect::Writes;
  Argument *Param = parameterFor(*Call, Number);
  if (!Param || !bodyOf(*Call))
    return writesAtOnce(Call->getCalledFunction()) ? Effect::Writes
                                                   : Effect::Unknown;
  Effect Inside = effectOn(*Param);
  return !MayReturnAddress.contains(Param->getParent()) || IsOnlyRead(Call)
             ? Inside
             : Effect::Keeps;
}

Effect Holders::effectOn(Value &Holder) {
  // That is what a recursive call finds.
  if (auto [It, IsNew] = Effects.try_emplace(&Holder, Effect::Unknown); !IsNew)
    return It->second;
  if (Depth >= Deepest)
    return Effects[&Holder] = Effect::Keeps;
  SaveAndRestore Deeper(Depth, Depth + 1);
  Effect Worst = Effect::Reads;
  for (Use *U : usesOf(Holder))
    Worst = std::max(Worst, effectOf(*U));
  return Effects[&Holder] = Worst;
}

SmallVector<Use *> Holders::writesTo(Value &Holder) {
  return filter_to_vector(
      usesOf(Holder), [&](Use *U) { return effectOf(*U) != Effect::Reads; });
}

} // namespace gpubounds
