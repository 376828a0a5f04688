// Loads and stores that IR can say all of.
#include "Frontend/Ptx/Instructions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds::ptx {

static bool isInParameter(const Statement &S) {
  return S.has("param") || S.has("param::entry") || S.has("param::func");
}

static bool isInShared(const Statement &S) {
  return S.has("shared") || S.has("shared::cta");
}

bool isPlainAccess(const Statement &S, const Frame &F, UsedBytes Used) {
  if (S.name() != "ld" && S.name() != "st")
    return false;
  if (S.has("local") || isInParameter(S))
    return true;
  auto [Modifiers, Type] = S.Text.split('.').second.rsplit('.');
  if (Type.empty())
    std::swap(Modifiers, Type);
  // A branch around it would keep ptxas from loading ahead.
  return (!S.Guard || Used) && bitsOfType(Type) >= 8 &&
         bitsOfType(Type) <= 64 &&
         !(isInShared(S) && F.Shared.indexesSharedItself()) &&
         all_of(split(Modifiers, '.'), [&](StringRef Word) {
           return is_contained({"", "global", "shared", "shared::cta", "const",
                                "nc", "weak", "v2", "v4"},
                               Word) ||
                  (Used && Word == "v8");
         });
}

static Value *pointerOf(const Operand &Place, const Statement &S, Frame &F) {
  // Constants and parameters are lifted to generic addresses.
  unsigned Space = S.has("local")  ? NVPTXAS::ADDRESS_SPACE_LOCAL
                   : isInShared(S) ? NVPTXAS::ADDRESS_SPACE_SHARED
                                   : 0;
  Value *Pointer = F.pointerTo(Place.Text);
  if (!Pointer) {
    Operand Base = Place;
    Base.Offset = 0;
    Value *Address = F.read(Base, 64);
    if (!Address && Space)
      Address = F.read(Base, 32);
    if (!Address)
      return nullptr;
    Pointer = F.B.CreateIntToPtr(Address, F.B.getPtrTy(Space));
  }
  if (Place.Offset)
    Pointer = F.B.CreatePtrAdd(Pointer, F.B.getInt64(Place.Offset));
  return S.has("global") || S.has("const")
             ? F.B.CreateAddrSpaceCast(
                   Pointer, F.B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL))
             : Pointer;
}

namespace {
class AccessLifter {
public:
  AccessLifter(const Statement &S, ArrayRef<Operand> Elements, Frame &F)
      : S(S), Elements(Elements), F(F), B(F.B), Type(S.Text.rsplit('.').second),
        Bits(bitsOfType(Type)) {}

  void readScalar(Value *Whole, int64_t Offset);
  /// Of the elements \p Some, as one access.
  void load(ArrayRef<Operand> Some, Value *At, Align Alignment);
  void store(ArrayRef<Operand> Some, Value *At, Align Alignment);
  /// Of only those bytes of \p Element that have a bit in \p Mask.
  void loadSome(const Operand &Element, Value *At, uint64_t Mask);

  const Statement &S;
  ArrayRef<Operand> Elements;
  Frame &F;
  IRBuilder<> &B;
  StringRef Type;
  unsigned Bits;
};
} // namespace

void AccessLifter::readScalar(Value *Whole, int64_t Offset) {
  uint64_t Size = Whole->getType()->getIntegerBitWidth() / 8;
  if (uint64_t(Offset) > Size || Offset + Bits / 8 * Elements.size() > Size)
    return F.refuse();
  for (auto [Index, Element] : enumerate(Elements)) {
    uint64_t Low = 8 * Offset + Bits * Index;
    F.write(Element,
            B.CreateTrunc(Low ? B.CreateLShr(Whole, Low) : Whole,
                          B.getIntNTy(Bits)),
            Type.starts_with("s"));
  }
}

void AccessLifter::load(ArrayRef<Operand> Some, Value *At, Align Alignment) {
  llvm::Type *Each = B.getIntNTy(Bits), *Whole = Each;
  if (Some.size() > 1)
    Whole = FixedVectorType::get(Each, Some.size());
  else if (Bits == 64 && F.PointerRegisters.contains(Some[0].Text))
    Whole = B.getPtrTy();
  LoadInst *Load = B.CreateAlignedLoad(Whole, At, Alignment);
  if (S.has("nc") || S.has("const"))
    Load->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(B.getContext(), {}));
  for (auto [Index, Element] : enumerate(Some))
    F.write(
        Element,
        Some.size() > 1
            ? F.asLoadedInto(Element.Text, B.CreateExtractElement(Load, Index))
            : B.CreatePtrToInt(Load, Each),
        Type.starts_with("s"));
}

void AccessLifter::loadSome(const Operand &Element, Value *At, uint64_t Mask) {
  Value *Whole = B.getIntN(Bits, 0);
  for (unsigned Byte = 0; Byte < Bits / 8; ++Byte)
    if (Mask >> Byte & 1) {
      Value *One =
          B.CreateLoad(B.getInt8Ty(), B.CreatePtrAdd(At, B.getInt64(Byte)));
      Whole = B.CreateOr(
          B.CreateShl(B.CreateZExt(One, Whole->getType()), 8 * Byte), Whole);
    }
  F.write(Element, Whole, Type.starts_with("s"));
}

void AccessLifter::store(ArrayRef<Operand> Some, Value *At, Align Alignment) {
  Value *Whole =
      PoisonValue::get(FixedVectorType::get(B.getIntNTy(Bits), Some.size()));
  for (auto [Index, Element] : enumerate(Some)) {
    Value *One = F.read(Element, Bits, Type.starts_with("f"));
    if (!One)
      return F.refuse();
    Whole = Some.size() > 1 ? B.CreateInsertElement(Whole, One, Index) : One;
  }
  B.CreateAlignedStore(Whole, At, Alignment);
}

void liftPlainAccess(const Statement &S, Frame &F, UsedBytes Used) {
  bool IsLoad = S.name() == "ld";
  if (S.Operands.size() != 2 || S.Operands[IsLoad].Kind != Operand::Address ||
      S.Operands[IsLoad].Parts.size() != 1)
    return F.refuse();
  const Operand &Place = S.Operands[IsLoad].Parts[0],
                &Data = S.Operands[!IsLoad];
  AccessLifter Own(
      S, Data.Kind == Operand::Vector ? ArrayRef(Data.Parts) : ArrayRef(Data),
      F);
  size_t Count = Own.Elements.size(), Bytes = Own.Bits / 8;
  if (!Bytes || !isPowerOf2_64(Count) || (Used && Count * Bytes > 64))
    return F.refuse();
  if (Value *Whole = F.scalarParameter(Place.Text))
    return IsLoad ? Own.readScalar(Whole, Place.Offset) : F.refuse();
  Value *Start = pointerOf(Place, S, F);
  if (!Start)
    return F.refuse();
  // Each field of a parameter is a value of the launch, and a local word may be
  // a pointer that can be followed.
  size_t AtOnce =
      Used || isInParameter(S) || (S.has("local") && Bytes == 8) ? 1 : Count;
  for (size_t First = 0; First < Count; First += AtOnce) {
    Value *At =
        First ? F.B.CreatePtrAdd(Start, F.B.getInt64(First * Bytes)) : Start;
    if (Used && size_t(countr_one(*Used >> First * Bytes)) < Bytes)
      Own.loadSome(Own.Elements[First], At, *Used >> First * Bytes);
    else
      (Own.*(IsLoad ? &AccessLifter::load : &AccessLifter::store))(
          Own.Elements.slice(First, AtOnce), At,
          commonAlignment(Align(Bytes * Count), First * Bytes));
  }
}

} // namespace gpubounds::ptx
