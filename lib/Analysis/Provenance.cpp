#include "Analysis/Provenance.h"
#include "Normalize/Marks.h"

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

constexpr unsigned DeepestArithmetic = 8;

SmallVector<Value *, 4> mergedValues(Value *Merge) {
  if (auto *Select = dyn_cast<SelectInst>(Merge))
    return {Select->getTrueValue(), Select->getFalseValue()};
  return SmallVector<Value *, 4>(cast<PHINode>(Merge)->incoming_values());
}

/// Whether \p Integer is computed in a way that gives offsets, not addresses.
static bool isPlainOffset(Value *Integer, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(Integer);
  if (!I || !Depth)
    return isa<ConstantInt>(Integer);
  switch (I->getOpcode()) {
  case Instruction::Mul:
  case Instruction::Shl:
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::URem:
    return true;
  case Instruction::Add:
  case Instruction::Sub:
    return isPlainOffset(I->getOperand(0), Depth - 1) &&
           isPlainOffset(I->getOperand(1), Depth - 1);
  default:
    return false;
  }
}

static bool isStepFrom(Value *Next, Value *Counter) {
  auto *Step = dyn_cast<BinaryOperator>(Next);
  return Step && (Step->getOperand(0) == Counter ||
                  (Step->isCommutative() && Step->getOperand(1) == Counter));
}

static Distances::key_type placeOf(Instruction &Access) {
  return {getUnderlyingObject(getLoadStorePointerOperand(&Access)),
          getLoadStoreType(&Access)};
}

/// The pointers from whose addresses \p Integer is computed.
static SmallVector<Value *, 2> addressTerms(Value *Integer,
                                            const Distances &Kept) {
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

Provenance::Provenance(Function &Clean, Signature &Params)
    : Params(Params), BuffersLeft(roomForBuffers(Clean).value_or(UINT_MAX)) {
  constexpr size_t MostTerms = 8;
  for (Instruction &I : instructions(Clean))
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && Store->getValueOperand()->getType()->isIntegerTy())
      if (SmallVector<Value *, 2> Terms =
              addressTerms(Store->getValueOperand(), Distances());
          Terms.size() > 1 && Kept[placeOf(I)].size() < MostTerms)
        append_range(Kept[placeOf(I)], Terms);
}

static Value *stripIndexing(Value *Pointer) {
  while (isa<GEPOperator, AddrSpaceCastOperator>(Pointer))
    Pointer = cast<Operator>(Pointer)->getOperand(0);
  return Pointer;
}

/// Whether \p Offset may hold the distance from \p Base's object to another, as
/// in a + (b - a) or old + (new_start - old_start). Code that adds it means to
/// land in the other object.
bool Provenance::hopsBetweenObjects(Value *Base, Value *Offset) {
  SmallVector<Value *, 2> Terms = addressTerms(Offset, Kept);
  if (Terms.size() < 2)
    return false;
  // A pointer in a struct may be loaded many times.
  using Root = std::pair<const Value *, std::optional<unsigned>>;
  auto RootsOf = [&](ArrayRef<Value *> Pointers) {
    SmallVector<Root, 2> Roots;
    for (Value *Pointer : Pointers) {
      SmallVector<const Value *, 2> Found;
      getUnderlyingObjects(Pointer, Found);
      for (const Value *V : Found) {
        std::optional<unsigned> Field = Params.fieldOf(V);
        if (Root R(Field ? nullptr : V, Field); !is_contained(Roots, R))
          Roots.push_back(R);
      }
    }
    return Roots;
  };
  auto IsGiven = [](const Root &R) {
    return R.second || isa<Argument, GlobalVariable>(R.first);
  };
  SmallVector<Root, 2> Ends = RootsOf(Terms);
  return Ends.size() > 1 &&
         (all_of(Ends, IsGiven) || any_of(RootsOf(Base), [&](const Root &R) {
            return is_contained(Ends, R) || isa_and_nonnull<LoadInst>(R.first);
          }));
}

/// The ptrtoint or the parameter from which \p Integer was computed.
Value *Provenance::addressIn(Value *Integer, unsigned Depth) {
  if (isa<PtrToIntOperator>(Integer) ||
      (Integer->getType()->isIntegerTy(64) && Params.fieldOf(Integer)))
    return Integer;
  auto *Op = dyn_cast<Operator>(Integer);
  if (!Op || !Depth)
    return nullptr;
  unsigned Opcode = Op->getOpcode();
  if (Opcode == Instruction::Trunc || Opcode == Instruction::ZExt) {
    Value *Inner = addressIn(Op->getOperand(0), Depth - 1);
    return isa_and_nonnull<PtrToIntOperator>(Inner) ? Inner : nullptr;
  }
  if (Opcode != Instruction::Add && Opcode != Instruction::Sub &&
      Opcode != Instruction::And && Opcode != Instruction::Or)
    return nullptr;
  for (unsigned Side = 0; Side < (Opcode == Instruction::Sub ? 1 : 2); ++Side) {
    Value *Address = addressIn(Op->getOperand(Side), Depth - 1);
    Value *Other = Op->getOperand(1 - Side);
    // A small mask leaves an offset, not an address.
    if (auto *Mask = dyn_cast<ConstantInt>(Other);
        Opcode == Instruction::And && Mask && !Mask->isNegative())
      return nullptr;
    if (Address && isPlainOffset(Other, Depth))
      return Address;
    if (isa_and_nonnull<PtrToIntOperator>(Address) &&
        !isa_and_nonnull<PtrToIntOperator>(addressIn(Other, Depth - 1)) &&
        !hopsBetweenObjects(cast<User>(Address)->getOperand(0), Other))
      return Address;
  }
  return nullptr;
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
  if (!Pointer->getType()->isPointerTy())
    return {};
  if (auto *GEP = dyn_cast<GEPOperator>(Pointer)) {
    if (isa<ConstantPointerNull>(GEP->getPointerOperand()) ||
        (!staysInItsObject(*GEP) && any_of(GEP->indices(), [&](Value *Index) {
          return hopsBetweenObjects(GEP->getPointerOperand(), Index);
        })))
      return {};
    return {Derivation::Indexed, GEP->getPointerOperand()};
  }
  if (isa<AddrSpaceCastOperator, FreezeInst>(Pointer))
    return {Derivation::Same, cast<User>(Pointer)->getOperand(0)};
  if (isa<PHINode, SelectInst>(Pointer))
    return {Derivation::Merged};
  if (auto *Call = dyn_cast<IntrinsicInst>(Pointer);
      Call && Call->getIntrinsicID() == Intrinsic::ptrmask)
    return {Derivation::Rebuilt, Call->getArgOperand(0), Call->getArgOperand(0),
            Call};
  if (Operator::getOpcode(Pointer) != Instruction::IntToPtr)
    return {};
  Value *After = cast<User>(Pointer)->getOperand(0);
  Value *Before = addressIn(After, DeepestArithmetic);
  if (!Before)
    return {};
  auto *Cast = dyn_cast<PtrToIntOperator>(Before);
  return {Derivation::Rebuilt, Cast ? Cast->getPointerOperand() : Before,
          Before, After};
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
      Root->getType()->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_GLOBAL)
    return std::nullopt;
  Object O{ObjectKind::Loaded, "the buffer behind its pointer"};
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
  return isa<GlobalValue, AllocaInst>(Root)
             ? "the size of its array is not known"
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
