#include "Device/Inspections.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

using inspection::Operand;

/// \p Noted becomes what the kernel has to store, if anything.
Operand Inspector::operandFor(Value *V, Value *&Noted) const {
  if (auto *Fixed = dyn_cast<ConstantInt>(V);
      Fixed && Fixed->getValue().isSignedIntN(Operand::ValueBits))
    return {Operand::Fixed, int(Fixed->getSExtValue())};
  if (std::optional<unsigned> Number = Variant.numberOfExtra(V))
    return {Operand::Extra, int(*Number)};
  if (std::optional<unsigned> Number = Variant.Counts.numberAt(V))
    return {Operand::Counter, int(*Number)};
  if (match(V, m_ZExtOrSExt(m_Value(Noted))) &&
      Noted->getType()->isIntegerTy(32) && V->getType()->isIntegerTy(64))
    return {isa<SExtInst>(V) ? Operand::NotedSigned32
                             : Operand::NotedUnsigned32,
            0};
  Noted = V;
  return {V->getType()->getIntegerBitWidth() <= 32 ? Operand::NotedSigned32
                                                   : Operand::Noted,
          0};
}

Value *Inspector::inspect(const Inspection &I, IRBuilder<> &B) {
  using inspection::Access;
  constexpr size_t WordBytes = sizeof(uint64_t);
  SmallVector<Value *, 32> Values(sizeof(Access) / WordBytes, B.getInt64(0));
#define WORD(Name) Values[offsetof(Access, Name) / WordBytes]
  WORD(Counter) = Variant.Counts.address(I.Site);
  WORD(Origin) = I.Where.Origin;
  WORD(Start) = I.Where.Start;
  WORD(ObjectBytes) = I.Where.ObjectBytes;
  WORD(Length) = I.Length;
  WORD(Offset) = I.Where.Offset;
  WORD(Cause) = B.getInt64(unsigned(I.Cause));
  WORD(Alignment) = B.getInt64(I.Alignment);
  WORD(NumMembers) = B.getInt64(I.Members.size());
  WORD(NumSteps) = B.getInt64(I.Steps.size());
  if (I.Address)
    WORD(HasAddress) = B.getInt64(1), WORD(Address) = I.Address;

  // The optimiser would keep a 64-bit offset in registers beside its index.
  Value *Sum = I.Where.Offset, *Base, *Index;
  APInt Into(64, 0);
  const APInt *Term;
  for (; match(Sum, m_Add(m_Value(Base), m_APInt(Term))); Sum = Base)
    Into += *Term;
  if (match(Sum, m_Add(m_Value(Base), m_Mul(m_Value(Index), m_APInt(Term)))) &&
      isa<SExtInst, ZExtInst>(Index) &&
      (isa<Constant>(Base) || Variant.numberOfExtra(Base))) {
    WORD(Offset) = Base, WORD(Index) = Index;
    WORD(Stride) = B.getInt(*Term), WORD(Into) = B.getInt(Into);
  }
#undef WORD
  for (auto [Offset, Bytes] : I.Members)
    Values.append({Offset, B.getInt64(Bytes)});
  for (const OverflowStep &S : I.Steps)
    Values.append({S.Form, S.Left, S.Right});

  Type *Int = B.getInt64Ty();
  BasicBlock &Entry = Variant.function().getEntryBlock();
  if (!Words)
    Words =
        IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(ArrayType::get(Int, 0));
  if (Words->getAllocatedType()->getArrayNumElements() < Values.size())
    Words->setAllocatedType(ArrayType::get(Int, Values.size()));
  Words->setAlignment(Align(WordBytes));

  size_t First = Table.size();
  for (auto [Place, V] : enumerate(Values)) {
    Value *Noted = nullptr;
    Table.push_back(operandFor(V, Noted));
    if (Noted)
      B.CreateStore(B.CreateSExt(Noted, Table.back().Where == Operand::Noted
                                            ? Int
                                            : B.getInt32Ty()),
                    B.CreateConstInBoundsGEP1_64(Int, Words, Place));
  }
  Table.push_back({Operand::End, 0});
  auto FromLaunch = [&](size_t Offset, abi::Extra Number) {
    Table[First + Offset / WordBytes] = {Operand::Extra, int(Number)};
  };
  FromLaunch(offsetof(Access, Launch), abi::ExtraLaunch);
  FromLaunch(offsetof(Access, Log), abi::ExtraLog);
  FromLaunch(offsetof(Access, Table), abi::ExtraTable);
  // It touches nothing that the kernel sees, so loads may still move past it.
  CallInst *Call = callHelper(
      B, "inspect", B.getInt1Ty(),
      {B.getInt32(First), Variant.extras(),
       B.CreateAddrSpaceCast(Words, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL))},
      MemoryEffects::inaccessibleOrArgMemOnly());
  Call->addParamAttr(1, Attribute::ReadOnly);
  for (unsigned Pointer : {1, 2})
    Call->addParamAttr(Pointer, Attribute::getWithCaptureInfo(
                                    B.getContext(), CaptureInfo::none()));
  return Call;
}

void bindInspections(Module &M, const InspectionTable &Table,
                     GlobalVariable &Counts) {
  GlobalVariable *Wanted = M.getNamedGlobal("__gpubounds_table");
  if (!Wanted)
    return;
  StringRef Bytes(reinterpret_cast<const char *>(Table.data()),
                  Table.size() * sizeof(Operand));
  Wanted->replaceInitializer(ConstantDataArray::getRaw(
      Bytes, Table.size(), Type::getInt32Ty(M.getContext())));
  Wanted->setLinkage(GlobalValue::InternalLinkage);
  Wanted = M.getNamedGlobal("__gpubounds_counts");
  Wanted->replaceAllUsesWith(&Counts);
  Wanted->eraseFromParent();
}

} // namespace gpubounds
