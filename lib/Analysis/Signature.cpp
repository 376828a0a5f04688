#include "Analysis/Signature.h"
#include "Analysis/TensorMaps.h"
#include "Format/DeviceAbi.h"
#include "Format/TensorMap.h"
#include "Normalize/ConstantOffsets.h"
#include "Normalize/Parts.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral NamesMetadata = "gpubounds.names";

static MDNode *namesIn(Value *Annotation) {
  StringRef Text;
  if (!getConstantStringInfo(Annotation, Text) ||
      !Text.consume_front(NamesAnnotation))
    return nullptr;
  LLVMContext &Context = Annotation->getContext();
  return MDNode::get(Context, MDString::get(Context, Text));
}

static StringRef textOf(const MDNode *Names) {
  return Names ? cast<MDString>(Names->getOperand(0))->getString() : "";
}

void takeAnnotations(
    Module &M, StringRef Prefix,
    function_ref<void(Function &, StringRef, Constant &)> Take) {
  GlobalVariable *All = M.getNamedGlobal("llvm.global.annotations");
  if (!All || !isa<ConstantArray>(All->getInitializer()))
    return;
  SmallVector<Constant *> Others;
  for (Value *Operand : All->getInitializer()->operands()) {
    auto *Entry = cast<Constant>(Operand);
    auto *F = dyn_cast<Function>(Entry->getOperand(0)->stripPointerCasts());
    if (StringRef Text; F &&
                        getConstantStringInfo(Entry->getOperand(1), Text) &&
                        Text.consume_front(Prefix))
      Take(*F, Text, *Entry);
    else
      Others.push_back(Entry);
  }
  if (!Others.empty()) {
    auto *Type = ArrayType::get(Others[0]->getType(), Others.size());
    All->replaceInitializer(ConstantArray::get(Type, Others));
    return;
  }
  All->eraseFromParent();
}

void absorbNameAnnotations(Module &M) {
  for (auto [Prefix, Kind] : {std::pair(NamesAnnotation, NamesMetadata),
                              std::pair(ExtentsAnnotation, ExtentsMetadata)})
    takeAnnotations(
        M, Prefix, [&, Kind = Kind](Function &F, StringRef Text, Constant &) {
          F.setMetadata(Kind, MDNode::get(M.getContext(),
                                          MDString::get(M.getContext(), Text)));
        });
  for (Function &F : M) {
    if (F.getIntrinsicID() != Intrinsic::var_annotation)
      continue;
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = cast<CallBase>(U);
      MDNode *Names = namesIn(Call->getArgOperand(1));
      if (!Names)
        continue;
      if (auto *Local =
              dyn_cast<AllocaInst>(Call->getArgOperand(0)->stripPointerCasts()))
        Local->setMetadata(NamesMetadata, Names);
      Call->eraseFromParent();
    }
  }
}

void removeAnnotations(Module &M) {
  removeMarks(M);
  for (GlobalVariable &Text : make_early_inc_range(M.globals())) {
    if (Text.getSection() != "llvm.metadata" || !Text.hasPrivateLinkage())
      continue;
    Text.removeDeadConstantUsers();
    if (Text.use_empty())
      Text.eraseFromParent();
  }
}

bool isKernel(const Function &F) {
  return F.getCallingConv() == CallingConv::PTX_Kernel;
}

std::vector<std::pair<uint64_t, uint64_t>> parameterLayout(const Function &F) {
  const DataLayout &DL = F.getDataLayout();
  std::vector<std::pair<uint64_t, uint64_t>> Layout;
  uint64_t End = 0;
  for (const Argument &Param : F.args()) {
    Type *T =
        Param.hasByValAttr() ? Param.getParamByValType() : Param.getType();
    Align Alignment = DL.getABITypeAlign(T);
    if (Param.hasByValAttr())
      Alignment = std::max(Alignment, Param.getParamAlign().valueOrOne());
    auto [Offset, Bytes] =
        Layout.emplace_back(alignTo(End, Alignment), DL.getTypeAllocSize(T));
    End = Offset + Bytes;
  }
  return Layout;
}

unsigned ptxVersionOf(const Function &F) {
  unsigned Version = 0;
  F.getFnAttribute("target-features")
      .getValueAsString()
      .split("+ptx")
      .second.consumeInteger(10, Version);
  return Version;
}

std::optional<unsigned> roomForBuffers(const Function &Kernel) {
  constexpr uint64_t Word = sizeof(uint64_t);
  uint64_t Bytes = 0;
  for (auto [Offset, Size] : parameterLayout(Kernel))
    Bytes = Offset + Size;
  Bytes = alignTo(Bytes, Word) + Word * abi::NumFixedExtras;
  uint64_t Most = ptxVersionOf(Kernel) >= 81 ? 32764 : 4096;
  if (Bytes > Most)
    return std::nullopt;
  return (Most - Bytes) / (Word * abi::NumBufferExtras);
}

unsigned mostThreads(const Function &Kernel) {
  unsigned Most = 1024;
  for (StringRef Name : {"nvvm.maxntid", "nvvm.reqntid"})
    if (unsigned Limit = 0;
        !Kernel.getFnAttribute(Name).getValueAsString().getAsInteger(10,
                                                                     Limit) &&
        Limit)
      Most = std::min(Most, Limit);
  return Most;
}

StringRef sourceName(const AllocaInst &Local) {
  return textOf(Local.getMetadata(NamesMetadata));
}

Signature::Signature(const Function &Kernel) : Kernel(Kernel) {
  Expected<json::Value> Parsed =
      json::parse(textOf(Kernel.getMetadata(NamesMetadata)));
  if (!Parsed) {
    consumeError(Parsed.takeError());
    return;
  }
  const json::Array *Rows = Parsed->getAsArray();
  for (size_t I = 0; Rows && I < Rows->size(); ++I) {
    const json::Array *Row = (*Rows)[I].getAsArray();
    if (!Row || Row->size() < 8)
      continue;
    auto Number = [&](size_t At) {
      return uint32_t((*Row)[At].getAsInteger().value_or(0));
    };
    FromSource.push_back(
        {{(*Row)[0].getAsString().value_or("").str(), Number(1), Number(2),
          Number(3), Number(4) != 0, Number(5) != 0},
         Number(6),
         (*Row)[7].getAsString().value_or("").str()});
    if (Row->size() > 8)
      FromSource.back().Described.Label =
          Row->back().getAsString().value_or("");
  }
}

static bool samePlace(const Field &A, const Field &B) {
  return A.Param == B.Param && A.Offset == B.Offset && A.Bytes == B.Bytes &&
         A.How == B.How;
}

const Signature::Declared *Signature::declared(const Field &F) const {
  auto It = find_if(
      FromSource, [&](const Declared &D) { return samePlace(D.Described, F); });
  return It == FromSource.end() ? nullptr : &*It;
}

std::string Signature::parameterName(unsigned Param) const {
  for (const Declared &D : FromSource)
    if (D.Described.Param == Param)
      return D.Described.Name.substr(0, D.Described.Name.find_first_of(".["));
  if (isKernel(Kernel) && Kernel.getArg(Param)->hasName())
    return Kernel.getArg(Param)->getName().str();
  return "parameter " + std::to_string(Param + 1);
}

std::vector<Field> Signature::declaredFields() const {
  std::vector<Field> All;
  All.reserve(FromSource.size());
  for (const Declared &D : FromSource)
    All.push_back(D.Described);
  return All;
}

Object Signature::bufferOf(unsigned Index) const {
  const Declared *D = declared(Used[Index]);
  return {ObjectKind::Buffer,      Used[Index].Name,       Index, 0,
          D ? D->ElementBytes : 0, D ? D->ElementType : ""};
}

bool Signature::isSurelyPointer(unsigned Index) const {
  const Field &F = Used[Index];
  return F.IsPointer && !Kernel.getAttributes().hasParamAttr(
                            F.Param, (GuessedAt + Twine(F.Offset)).str());
}

bool Signature::isDeclaredInteger(unsigned Index) const {
  const Declared *D = declared(Used[Index]);
  return D && !D->Described.IsPointer;
}

static const char *prefixFor(Reading How) {
  switch (How) {
  case Reading::MapAddress:
    return "the tensor of ";
  case Reading::MapMoved:
    return "the bytes in the box of ";
  case Reading::MapShared:
    return "the shared bytes of ";
  case Reading::MapRead:
    return "the bytes spanned by ";
  case Reading::MapWritten:
    return "the bytes spanned by stores to ";
  case Reading::Plain:
    break;
  }
  return "";
}

std::optional<unsigned> Signature::fieldAt(const Argument &Param,
                                           const APInt &Offset, Type *Loaded,
                                           Reading How) {
  const DataLayout &DL = Param.getParent()->getDataLayout();
  uint64_t Bytes = DL.getTypeStoreSize(Loaded);
  if (!isKernel(*Param.getParent()) || Bytes > 8 || !isPowerOf2_64(Bytes) ||
      Offset.getActiveBits() > 31 ||
      (Param.hasByValAttr() &&
       Offset.getZExtValue() +
               (How == Reading::Plain ? Bytes : abi::TensorMap::Bytes) >
           DL.getTypeAllocSize(Param.getParamByValType())))
    return std::nullopt;
  Field F;
  F.Param = Param.getArgNo();
  F.Offset = Offset.getZExtValue();
  F.Bytes = Bytes;
  F.How = How;
  F.IsPointer = Loaded->isPointerTy();
  F.IsSigned = !F.IsPointer && !Param.hasZExtAttr() && How == Reading::Plain;
  for (auto [Index, Known] : enumerate(Used))
    if (samePlace(Known, F))
      return Index;
  if (const Declared *D = declared(F))
    F = D->Described;
  else
    F.Name = prefixFor(How) + parameterName(F.Param) +
             ((How == Reading::Plain ? Param.hasByValAttr() : F.Offset)
                  ? " at byte " + std::to_string(F.Offset)
                  : "");
  Used.push_back(F);
  return Used.size() - 1;
}

/// As a host makes for a quick division. Its top bit is often set.
static bool isReciprocal(const Value &V) {
  using namespace PatternMatch;
  return any_of(V.users(), [](const User *U) {
    return match(U, m_Intrinsic<Intrinsic::nvvm_mulhi_ui>(
                        m_Unless(m_Constant()), m_Unless(m_Constant())));
  });
}

std::optional<unsigned> Signature::fieldOf(const Value *V) {
  if (!V->getType()->isIntOrPtrTy())
    return std::nullopt;
  Reading How = readingOf(*V).value_or(Reading::Plain);
  const auto *Load = isa<LoadInst>(V) || How != Reading::Plain
                         ? cast<Instruction>(V)
                         : nullptr;
  const auto *Param = dyn_cast<Argument>(V);
  APInt Offset(64, 0);
  if (Load && Load->getOperand(0)->getType()->getPointerAddressSpace() == 0)
    Param = dyn_cast<Argument>(stripConstantOffsets(
        Load->getOperand(0), Load->getDataLayout(), Offset));
  if (!Param || Param->hasByValAttr() != (Load != nullptr))
    return std::nullopt;
  size_t NumKnown = Used.size();
  std::optional<unsigned> Index = fieldAt(*Param, Offset, V->getType(), How);
  if (Index == NumKnown && !declared(Used.back()) && isReciprocal(*V))
    Used.back().IsSigned = false;
  return Index;
}

} // namespace gpubounds
