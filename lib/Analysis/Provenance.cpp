#include "Analysis/Provenance.h"
#include "Analysis/SharedAddresses.h"
#include "Analysis/TensorMaps.h"
#include "Normalize/Marks.h"
#include "Normalize/Parts.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds {

Provenance::Provenance(Function &Clean, Signature &Params)
    : Params(Params), BuffersLeft(roomForBuffers(Clean).value_or(UINT_MAX)),
      Addresses(Clean, Params), Escaped(Clean, Addresses) {}

static Value *stripIndexing(Value *Pointer) {
  while (isa<GEPOperator, AddrSpaceCastOperator>(Pointer))
    Pointer = cast<Operator>(Pointer)->getOperand(0);
  return Pointer;
}

Value *Provenance::headOfChain(Value *Pointer) {
  SmallVector<Value *> Chain;
  while (!Heads.contains(Pointer)) {
    Chain.push_back(Pointer);
    if (Value *From = derivationOf(Pointer).From)
      Pointer = From;
    else
      Heads[Pointer] = Pointer;
  }
  Value *Head = Heads[Pointer];
  for (Value *Link : Chain)
    Heads[Link] = Head;
  return Head;
}

Derivation Provenance::derivationOf(Value *Pointer) {
  auto [It, IsNew] = Derivations.try_emplace(Pointer);
  return IsNew ? It->second = derive(Pointer) : It->second;
}

Derivation Provenance::derive(Value *Pointer) {
  if (!Pointer->getType()->isPointerTy())
    return {};
  if (markOf(Pointer) || isMappedToRank(*Pointer))
    return {Derivation::Same, cast<User>(Pointer)->getOperand(0)};
  if (auto *GEP = dyn_cast<GEPOperator>(Pointer)) {
    if (isa<ConstantPointerNull>(GEP->getPointerOperand()))
      return {};
    SmallVector<Value *, 2> Ends;
    for (Value *Index : GEP->indices())
      append_range(Ends, Addresses.endsOfHop(GEP->getPointerOperand(), Index));
    if (Ends.size() == 2 && Params.fieldOf(Ends[0]) && Params.fieldOf(Ends[1]))
      return {Derivation::Root, nullptr, nullptr, {Ends[0], Ends[1]}};
    if (!Ends.empty())
      return {};
    return {Derivation::Indexed, GEP->getPointerOperand()};
  }
  if (isa<AddrSpaceCastOperator, FreezeInst>(Pointer))
    return {Derivation::Same, cast<User>(Pointer)->getOperand(0)};
  if (isa<PHINode, SelectInst>(Pointer))
    return {Derivation::Merged};
  if (auto *Call = dyn_cast<IntrinsicInst>(Pointer);
      Call && Call->getIntrinsicID() == Intrinsic::ptrmask)
    return {Derivation::Rebuilt, Call->getArgOperand(0), Call};
  if (Operator::getOpcode(Pointer) != Instruction::IntToPtr)
    return {};
  Value *After = cast<User>(Pointer)->getOperand(0);
  Value *From = rootBehind(*Pointer);
  if (!From)
    From = Addresses.sourceOf(After);
  if (!From && Pointer->getType()->getPointerAddressSpace() ==
                   NVPTXAS::ADDRESS_SPACE_SHARED)
    From = sharedVariableBehind(After);
  return From ? Derivation{Derivation::Rebuilt, From, After} : Derivation();
}

static unsigned elementBytes(Type *T, const DataLayout &DL) {
  while (T->isArrayTy())
    T = T->getArrayElementType();
  return DL.getTypeAllocSize(T);
}

/// "tile" for the static variable "kernel(float*)::tile".
static std::string variableName(const GlobalVariable &Global) {
  if (Global.hasPrivateLinkage())
    return "a literal";
  std::string Name = demangle(Global.getName().split(".static.").first);
  size_t Scope = Name.rfind(")::");
  return Scope == std::string::npos ? Name : Name.substr(Scope + 3);
}

static std::optional<Object> describeGlobal(const GlobalVariable &Global) {
  const DataLayout &DL = Global.getDataLayout();
  if (!Global.getValueType()->isSized())
    return std::nullopt;
  Object O{ObjectKind::Global, variableName(Global), 0,
           DL.getTypeAllocSize(Global.getValueType()),
           elementBytes(Global.getValueType(), DL)};
  if (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    O.Kind =
        Global.isDeclaration() ? ObjectKind::DynamicShared : ObjectKind::Shared;
  else if (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST)
    O.Kind = ObjectKind::Constant;
  if (O.Kind != ObjectKind::DynamicShared && Global.isDeclaration() && !O.Bytes)
    return std::nullopt;
  return O;
}

bool isDeviceMalloc(const Value &V) {
  const auto *Call = dyn_cast<CallBase>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->isDeclaration() && Callee->getName() == "malloc" &&
         Call->arg_size() == 1 && Call->getType()->isPointerTy();
}

/// Only an address in global memory can be looked up.
std::optional<Object> Provenance::describeLoaded(Value *Root) {
  if (!Root->getType()->isPointerTy() || isa<GlobalValue>(Root) ||
      Root->getType()->getPointerAddressSpace() >
          NVPTXAS::ADDRESS_SPACE_GLOBAL ||
      Escaped.mayBeReachedBy(Root))
    return std::nullopt;
  Object O{ObjectKind::Loaded, "the buffer behind its pointer"};
  if (readsMap(*Root))
    O.Name = "the tensor of its map";
  if (auto *Load = dyn_cast<LoadInst>(Root))
    if (auto It = ObjectAt.find(stripIndexing(Load->getPointerOperand()));
        It != ObjectAt.end() && It->second &&
        Objects[*It->second].Kind != ObjectKind::Loaded)
      O.Name = "the buffer that " + Objects[*It->second].Name + " leads to";
  return O;
}

std::optional<Object> Provenance::describe(Value *Root) {
  if (std::optional<unsigned> Index = Params.fieldOf(Root))
    return Params.bufferOf(*Index);
  if (auto *Global = dyn_cast<GlobalVariable>(Root))
    return describeGlobal(*Global);
  if (isa<ConstantPointerNull, UndefValue>(Root))
    return Object{ObjectKind::Null, "a null pointer"};
  if (auto *Param = dyn_cast<Argument>(Root); Param && Param->hasByValAttr())
    return Object{ObjectKind::Parameter,
                  Params.parameterName(Param->getArgNo()), 0,
                  Param->getParent()->getDataLayout().getTypeAllocSize(
                      Param->getParamByValType())};
  if (auto *Param = dyn_cast<Argument>(Root))
    return Object{ObjectKind::Argument,
                  "what " + Params.parameterName(Param->getArgNo()) +
                      " points to"};
  if (isDeviceMalloc(*Root))
    return Object{ObjectKind::Heap, "a block from malloc"};
  auto *Local = dyn_cast<AllocaInst>(Root);
  if (!Local)
    return describeLoaded(Root);
  const DataLayout &DL = Local->getDataLayout();
  std::optional<TypeSize> Size = Local->getAllocationSize(DL);
  if (!Size)
    return std::nullopt;
  StringRef Name = sourceName(*Local);
  return Object{ObjectKind::Local,
                Name.empty() ? "a local variable" : Name.str(), 0, *Size,
                elementBytes(Local->getAllocatedType(), DL)};
}

std::optional<unsigned> Provenance::objectAt(Value *Root) {
  auto [It, IsNew] = ObjectAt.try_emplace(Root);
  if (!IsNew)
    return It->second;
  std::optional<Object> Found = describe(Root);
  if (!Found)
    return std::nullopt;
  // A pointer in a struct may be loaded many times.
  if (Found->Kind == ObjectKind::Buffer) {
    for (auto [Index, Known] : enumerate(Objects))
      if (Known.Kind == ObjectKind::Buffer && Known.Field == Found->Field)
        return It->second = Index;
    if (BuffersLeft)
      --BuffersLeft;
    else if (Root->getType()->isPointerTy())
      Found->Kind = ObjectKind::Loaded;
    else
      return std::nullopt;
  }
  Objects.push_back(*Found);
  Roots.push_back(Root);
  return It->second = Objects.size() - 1;
}

static StringRef whyUnknown(const Value *Root) {
  if (isa<GlobalValue, AllocaInst>(Root))
    return "the size of its array is not known";
  return Root->getType()->isPointerTy() &&
                 Root->getType()->getPointerAddressSpace() == 0
             ? "its pointer may lead to a variable, which no lookup finds"
             : "its pointer is a bare address in shared, constant or local "
               "memory";
}

Origins Provenance::originsOf(Value *Pointer) {
  Pointer = headOfChain(Pointer);
  if (auto It = KnownOrigins.find(Pointer); It != KnownOrigins.end())
    return It->second;

  Origins Result;
  SmallVector<Value *> Work{Pointer};
  SmallPtrSet<Value *, 16> Seen;
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (!Seen.insert(V).second)
      continue;
    Derivation D = derivationOf(V);
    if (D.Ends[0]) {
      objectAt(D.Ends[0]), objectAt(D.Ends[1]);
      Work.push_back(cast<User>(V)->getOperand(0));
    }
    if (D.From)
      Work.push_back(D.From);
    else if (D.Kind == Derivation::Merged)
      append_range(Work, mergedValues(V));
    else if (std::optional<unsigned> Found = objectAt(V); !Found)
      Result.Unknown = whyUnknown(V);
    else if (!is_contained(Result.Objects, *Found))
      Result.Objects.push_back(*Found);
  }
  return KnownOrigins[Pointer] = Result;
}

} // namespace gpubounds
