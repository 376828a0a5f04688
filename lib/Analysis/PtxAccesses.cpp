#include "Analysis/PtxAccesses.h"
#include "Analysis/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

/// The pointer that \p Address is, if it is a pointer's address plus offsets.
static Value *pointerBehind(Value *Address, IRBuilder<> &B,
                            unsigned Depth = 6) {
  Value *Left, *Right;
  if (!Depth-- || Address->getType()->getScalarSizeInBits() < 32)
    return nullptr;
  if (match(Address, m_PtrToInt(m_Value(Left))))
    return Left;
  if (match(Address,
            m_CombineOr(m_Trunc(m_Value(Left)), m_ZExt(m_Value(Left)))))
    return pointerBehind(Left, B, Depth);
  if (!match(Address, m_Add(m_Value(Left), m_Value(Right))))
    return nullptr;
  Value *FromLeft = pointerBehind(Left, B, Depth),
        *FromRight = pointerBehind(Right, B, Depth);
  if (!FromLeft == !FromRight)
    return nullptr;
  return B.CreatePtrAdd(FromLeft ? FromLeft : FromRight,
                        B.CreateSExt(FromLeft ? Right : Left, B.getInt64Ty()));
}

static Value *asPointer(Value *Address, bool IsShared, IRBuilder<> &B) {
  if (Address->getType()->isPointerTy())
    return Address;
  if (Value *Pointer; !IsShared && Address->getType()->isIntegerTy(64) &&
                      match(Address, m_PtrToInt(m_Value(Pointer))) &&
                      Pointer->getType()->getPointerAddressSpace() <=
                          NVPTXAS::ADDRESS_SPACE_GLOBAL)
    return Pointer;
  if (Value *Pointer = IsShared ? pointerBehind(Address, B) : nullptr)
    return Pointer;
  return B.CreateIntToPtr(
      Address, B.getPtrTy(IsShared ? NVPTXAS::ADDRESS_SPACE_SHARED : 0));
}

static void makeOnlyIf(Access &A, Value *Condition, IRBuilder<> &B) {
  A.Predicate = A.Predicate ? B.CreateAnd(A.Predicate, Condition) : Condition;
}

/// cp.async is masked by a source size of `mask ? n : 0`.
static Access ofSize(CallBase &Call, AccessKind Kind, Value *Pointer,
                     Value *Size, unsigned Alignment, IRBuilder<> &B) {
  constexpr size_t MostMasks = 8;
  SmallVector<Value *> Masks;
  for (Value *Mask, *Bytes; Masks.size() < MostMasks; Size = Bytes)
    if (match(Size, m_Select(m_Value(Mask), m_Value(Bytes), m_Zero())))
      Masks.push_back(Mask);
    else if (match(Size, m_Select(m_Value(Mask), m_Zero(), m_Value(Bytes))))
      Masks.push_back(B.CreateNot(Mask));
    else
      break;
  Access A = sizedAccess(Call, Kind, Pointer,
                         B.CreateZExt(Size, B.getInt64Ty()), Align(Alignment));
  for (Value *Mask : Masks)
    makeOnlyIf(A, Mask, B);
  return A;
}

/// Each of the first \p Lanes lanes gives the address of a row. What the others
/// give is ignored.
static void spreadOverWarp(Access &A, unsigned Lanes, IRBuilder<> &B) {
  A.IsWarpWide = true;
  if (Lanes < 32)
    makeOnlyIf(A,
               B.CreateICmpULT(
                   B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}),
                   B.getInt32(Lanes)),
               B);
}

/// With no \p Stride, the tile's lines follow each other.
static Access ofTile(CallBase &Call, AccessKind Kind, Value *Pointer,
                     const PtxTile &Tile, Value *Stride, IRBuilder<> &B) {
  auto [Lines, Width, Bits] = Tile;
  Stride = Stride ? B.CreateZExt(Stride, B.getInt64Ty()) : B.getInt64(Width);
  Value *Elements = B.CreateAdd(B.CreateMul(Stride, B.getInt64(Lines - 1)),
                                B.getInt64(Width));
  Value *Length = Bits < 8 ? B.CreateUDiv(Elements, B.getInt64(8 / Bits))
                           : B.CreateMul(Elements, B.getInt64(Bits / 8));
  // The manual asks for 32 bytes, but many working kernels give less.
  return sizedAccess(Call, Kind, Pointer, Length,
                     Align(std::max(Bits / 8, 1u)));
}

/// The value that goes into each operand, or null.
static SmallVector<Value *> inputsOf(CallBase &Call, TiedOperands &Pairs) {
  SmallVector<Value *> Inputs;
  auto Next = Call.arg_begin();
  for (const InlineAsm::ConstraintInfo &C :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    Value *Given = C.hasArg() ? Next++->get() : nullptr;
    if (C.isIndirect || (Given && !Given->getType()->isIntOrPtrTy()))
      Given = nullptr;
    // The input of "+r" comes last, and names its output.
    if (unsigned Tied; C.Type == InlineAsm::isInput &&
                       to_integer(C.Codes[0], Tied) && Tied < Inputs.size())
      Inputs[Tied] = Given, Pairs[Tied] = Inputs.size();
    Inputs.push_back(Given);
  }
  return Inputs;
}

static bool hasInputs(const PtxAccess &P, ArrayRef<Value *> Inputs) {
  auto IsInteger = [&](std::optional<unsigned> N) {
    return !N || (*N < Inputs.size() && Inputs[*N] &&
                  Inputs[*N]->getType()->isIntegerTy() &&
                  Inputs[*N]->getType()->getIntegerBitWidth() <= 64);
  };
  return P.Address < Inputs.size() && Inputs[P.Address] &&
         IsInteger(P.Offset.Operand) && IsInteger(P.Bytes.Operand) &&
         (!P.Stride || IsInteger(P.Stride->Operand)) &&
         all_of(P.OnlyIf, [&](PtxCondition C) { return IsInteger(C.Operand); });
}

Accesses accessesOfInlinePtx(CallBase &Call) {
  TiedOperands Tied;
  SmallVector<Value *> Inputs = inputsOf(Call, Tied);
  PtxEffects Effects = readInlinePtx(
      cast<InlineAsm>(Call.getCalledOperand())->getAsmString(), Tied);
  if (!Effects.Unknown.empty())
    return uncheckedCall(Call, Effects.Unknown);
  IRBuilder<> B(&Call);
  auto Integer = [&](PtxValue V) {
    return V.Operand ? Inputs[*V.Operand] : B.getInt64(V.Number);
  };
  Accesses Result;
  for (const PtxAccess &P : Effects.Accesses) {
    if (!hasInputs(P, Inputs))
      return uncheckedCall(
          Call, "its PTX uses an operand that is not an integer or a pointer");
    Value *Pointer = asPointer(Inputs[P.Address], P.IsShared, B);
    if (P.Offset.Operand || P.Offset.Number)
      Pointer = B.CreatePtrAdd(Pointer,
                               B.CreateSExt(Integer(P.Offset), B.getInt64Ty()));
    Access &A = Result.emplace_back(
        P.Tile
            ? ofTile(Call, P.Kind, Pointer, *P.Tile,
                     P.Stride ? Integer(*P.Stride) : nullptr, B)
            : ofSize(Call, P.Kind, Pointer, Integer(P.Bytes), P.Alignment, B));
    A.IsWarpWide = P.Tile.has_value();
    for (auto [Operand, IfZero] : P.OnlyIf) {
      Value *Mask = Inputs[Operand];
      if (!Mask->getType()->isIntegerTy(1))
        Mask = B.CreateIsNotNull(Mask);
      makeOnlyIf(A, IfZero ? B.CreateNot(Mask) : Mask, B);
    }
    if (P.Lanes)
      spreadOverWarp(A, P.Lanes, B);
  }
  return Result;
}

Accesses accessesOfPtxBuiltin(CallBase &Call, StringRef Name) {
  SmallVector<StringRef> Parts;
  Name.split(Parts, '.');
  IRBuilder<> B(&Call);
  // wmma.m16n16k16.load.a.row.stride.f16
  if (Parts[0] == "wmma" && Parts.size() >= 7)
    if (std::optional<PtxTile> Tile = PtxTile::of(Parts))
      return {ofTile(
          Call, Parts[2] == "load" ? AccessKind::Read : AccessKind::Write,
          Call.getArgOperand(0), *Tile,
          Parts[5] == "stride" ? Call.getArgOperand(Call.arg_size() - 1)
                               : nullptr,
          B)};
  // cp.async.ca.shared.global.16, and .s if it takes the source's size.
  if (unsigned Bytes; Name.starts_with("cp.async.c") && Parts.size() >= 6 &&
                      to_integer(Parts[5], Bytes))
    return {
        ofSize(Call, AccessKind::Read, Call.getArgOperand(1),
               Call.arg_size() > 2 ? Call.getArgOperand(2) : B.getInt64(Bytes),
               Bytes, B),
        sizedAccess(Call, AccessKind::Write, Call.getArgOperand(0),
                    B.getInt64(Bytes), Align(Bytes))};
  // ldmatrix.sync.aligned.m8n8.x4.b16
  if (unsigned Count; Parts[0].ends_with("matrix") && Parts.size() >= 5 &&
                      Parts[3] == "m8n8" &&
                      to_integer(Parts[4].drop_front(), Count)) {
    Access Row = sizedAccess(
        Call, Parts[0] == "ldmatrix" ? AccessKind::Read : AccessKind::Write,
        Call.getArgOperand(0), B.getInt64(16), Align(16));
    spreadOverWarp(Row, 8 * Count, B);
    return {Row};
  }
  return uncheckedCall(Call, "the extent of this builtin is not known");
}

} // namespace gpubounds
