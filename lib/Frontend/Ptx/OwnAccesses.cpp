// Loads and stores whose memory belongs to the lifted function.
#include "Frontend/Ptx/Instructions.h"

#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds::ptx {

bool isOwnAccess(const Statement &S) {
  return (S.name() == "ld" || S.name() == "st") &&
         (S.has("local") || S.has("param") || S.has("param::entry") ||
          S.has("param::func"));
}

static Value *pointerOf(const Operand &Place, bool IsLocal, Frame &F) {
  if (Value *Variable = F.pointerTo(Place.Text))
    return F.B.CreatePtrAdd(Variable, F.B.getInt64(Place.Offset));
  Value *Address = F.read(Place, 64);
  if (!Address && IsLocal)
    Address = F.read(Place, 32);
  return Address ? F.B.CreateIntToPtr(
                       Address,
                       F.B.getPtrTy(IsLocal ? NVPTXAS::ADDRESS_SPACE_LOCAL : 0))
                 : nullptr;
}

void liftOwnAccess(const Statement &S, Frame &F) {
  IRBuilder<> &B = F.B;
  bool IsLoad = S.name() == "ld", IsLocal = S.has("local");
  StringRef Type = S.Text.rsplit('.').second;
  unsigned Bits = bitsOfType(Type), Bytes = Bits / 8;
  if (S.Operands.size() != 2 || !Bytes ||
      S.Operands[IsLoad].Kind != Operand::Address ||
      S.Operands[IsLoad].Parts.size() != 1)
    return F.refuse();
  const Operand &Place = S.Operands[IsLoad].Parts[0],
                &Data = S.Operands[!IsLoad];
  ArrayRef<Operand> Elements =
      Data.Kind == Operand::Vector ? ArrayRef(Data.Parts) : ArrayRef(Data);
  if (!isPowerOf2_64(Elements.size()))
    return F.refuse();
  bool IsSigned = Type.starts_with("s");

  if (Value *Whole = F.scalarParameter(Place.Text)) {
    uint64_t Size = Whole->getType()->getIntegerBitWidth() / 8;
    if (!IsLoad || uint64_t(Place.Offset) > Size ||
        Place.Offset + Bytes * Elements.size() > Size)
      return F.refuse();
    for (auto [Index, Element] : enumerate(Elements)) {
      uint64_t Low = 8 * Place.Offset + Bits * Index;
      F.write(Element,
              B.CreateTrunc(Low ? B.CreateLShr(Whole, Low) : Whole,
                            B.getIntNTy(Bits)),
              IsSigned);
    }
    return;
  }
  Value *Start = pointerOf(Place, IsLocal, F);
  if (!Start)
    return F.refuse();
  for (auto [Index, Element] : enumerate(Elements)) {
    Value *At = B.CreatePtrAdd(Start, B.getInt64(Index * Bytes));
    Align Alignment =
        commonAlignment(Align(Bytes * Elements.size()), Index * Bytes);
    if (IsLoad) {
      bool IsPointer = Bits == 64 && F.PointerRegisters.contains(Element.Text);
      Value *Loaded = B.CreateAlignedLoad(
          IsPointer ? cast<llvm::Type>(B.getPtrTy()) : B.getIntNTy(Bits), At,
          Alignment);
      F.write(Element, B.CreatePtrToInt(Loaded, B.getIntNTy(Bits)), IsSigned);
    } else if (Value *V = F.read(Element, Bits, Type.starts_with("f"))) {
      B.CreateAlignedStore(V, At, Alignment);
    } else {
      F.refuse();
    }
  }
}

} // namespace gpubounds::ptx
