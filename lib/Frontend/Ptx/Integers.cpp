// PTX's integers wrap, and its shifts are clamped. So no instruction here has a
// flag, and none gives poison.
#include "Frontend/Ptx/Instructions.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds::ptx {
namespace {

class IntegerLifter {
public:
  IntegerLifter(const Statement &S, Frame &F) : S(S), F(F), B(F.B) {
    auto [Rest, Last] = S.Text.rsplit('.');
    Operation = Rest, Type = Last;
    Bits = bitsOfType(Type);
    IsSigned = Type.starts_with("s"), IsFloat = Type.starts_with("f");
  }
  bool run();

private:
  /// False unless there are just these sources, and all can be read.
  bool read(std::initializer_list<unsigned> Widths);
  bool give(const Operand &Target, Value *Result);
  bool give(Value *Result) { return Result && give(S.Operands[0], Result); }
  Value *constant(uint64_t Number) { return B.getIntN(Bits, Number); }

  bool move();
  bool compare();
  Value *convert();
  Value *convertAddress();
  Value *mapAddress();
  Value *multiply();
  Value *shift();
  Value *extractField();
  Value *divide();
  Value *unary();
  Value *binary();

  const Statement &S;
  Frame &F;
  IRBuilder<> &B;
  StringRef Operation, Type;
  unsigned Bits;
  bool IsSigned, IsFloat;
  SmallVector<Value *, 4> In;
  Value *Guard = nullptr;
};

bool IntegerLifter::read(std::initializer_list<unsigned> Widths) {
  if (S.Operands.size() != Widths.size() + 1)
    return false;
  for (auto [O, Width] : zip(drop_begin(S.Operands), Widths))
    In.push_back(F.read(O, Width, IsFloat && Width > 1));
  return !is_contained(In, nullptr);
}

bool IntegerLifter::give(const Operand &Target, Value *Result) {
  if (AllocaInst *Register = Guard ? F.registerNamed(Target.Text) : nullptr)
    Result = B.CreateSelect(
        Guard, B.CreateIntCast(Result, Register->getAllocatedType(), IsSigned),
        F.load(*Register));
  F.write(Target, Result, IsSigned);
  return true;
}

bool IntegerLifter::move() {
  if (S.Operands.size() != 2)
    return false;
  const auto &Outputs = S.Operands[0].Parts, &Inputs = S.Operands[1].Parts;
  size_t Count = std::max<size_t>({Outputs.size(), Inputs.size(), 1});
  unsigned Each = Bits / Count;
  if (Count > 1 && (Bits > 64 || Each < 8 || Bits % Count))
    return false;
  Value *Whole = Inputs.empty() && read({Bits}) ? In[0] : nullptr;
  for (auto [Index, O] : enumerate(Inputs)) {
    Value *Part = F.read(O, Each);
    if (!Part || !Outputs.empty())
      return false;
    Part = B.CreateZExt(Part, B.getIntNTy(Bits));
    Whole = Index ? B.CreateOr(Whole, B.CreateShl(Part, Index * Each)) : Part;
  }
  if (!Whole || Outputs.empty())
    return give(Whole);
  for (auto [Index, O] : enumerate(Outputs))
    give(O, B.CreateTrunc(Index ? B.CreateLShr(Whole, Index * Each) : Whole,
                          B.getIntNTy(Each)));
  return true;
}

/// setp.lt.and.s32 p|q, a, b, c
bool IntegerLifter::compare() {
  using P = CmpInst::Predicate;
  auto [Relation, Join] = Operation.split('.').second.split('.');
  P How = StringSwitch<P>(Relation)
              .Case("eq", P::ICMP_EQ)
              .Case("ne", P::ICMP_NE)
              .Cases({"lt", "lo"}, P::ICMP_ULT)
              .Cases({"le", "ls"}, P::ICMP_ULE)
              .Cases({"gt", "hi"}, P::ICMP_UGT)
              .Cases({"ge", "hs"}, P::ICMP_UGE)
              .Default(P::BAD_ICMP_PREDICATE);
  if (How == P::BAD_ICMP_PREDICATE ||
      !is_contained({"", "and", "or", "xor"}, Join) ||
      !(Join.empty() ? read({Bits, Bits}) : read({Bits, Bits, 1})))
    return false;
  Value *Holds = B.CreateICmp(
      IsSigned ? ICmpInst::getSignedPredicate(How) : How, In[0], In[1]);
  auto Joined = [&, Join = Join](Value *V) {
    return Join.empty()    ? V
           : Join == "and" ? B.CreateAnd(V, In[2])
           : Join == "or"  ? B.CreateOr(V, In[2])
                           : B.CreateXor(V, In[2]);
  };
  const Operand &Target = S.Operands[0];
  if (Target.Kind != Operand::Pair)
    return give(Joined(Holds));
  return give(Target.Parts[0], Joined(Holds)) &&
         give(Target.Parts[1], Joined(B.CreateNot(Holds)));
}

/// The source's sign extends it to the type, and the type's to the register.
Value *IntegerLifter::convert() {
  StringRef To = Operation.split('.').second;
  if (!bitsOfType(To) || !is_contained({'s', 'u'}, To[0]) || !read({Bits}))
    return nullptr;
  return B.CreateIntCast(In[0], B.getIntNTy(bitsOfType(To)),
                         std::exchange(IsSigned, To[0] == 's'));
}

/// Addresses in global memory are generic as they stand. Those of constants and
/// parameters are lifted as generic ones.
Value *IntegerLifter::convertAddress() {
  StringRef Space = Operation.rsplit('.').second;
  std::optional<unsigned> Number =
      StringSwitch<std::optional<unsigned>>(Space)
          .Cases({"global", "const", "param", "param::entry"}, 0)
          .Cases({"shared", "shared::cta"}, NVPTXAS::ADDRESS_SPACE_SHARED)
          .Case("local", NVPTXAS::ADDRESS_SPACE_LOCAL)
          .Default(std::nullopt);
  if (!Number || Bits != 64 || !read({Bits}))
    return nullptr;
  if (!*Number)
    return F.addressOf(B.CreateIntToPtr(In[0], B.getPtrTy()));
  PointerType *From = B.getPtrTy(*Number), *To = B.getPtrTy();
  if (S.has("to"))
    std::swap(From, To);
  return B.CreatePtrToInt(
      B.CreateAddrSpaceCast(B.CreateIntToPtr(In[0], From), To), B.getInt64Ty());
}

Value *IntegerLifter::mapAddress() {
  return read({Bits, 32}) ? mapToRank(In[0], In[1], Operation == "mapa", B)
                          : nullptr;
}

Value *IntegerLifter::multiply() {
  StringRef Part = Operation.split('.').second;
  unsigned Width = Part == "wide" ? 2 * Bits : Bits;
  bool Adds = S.name() == "mad";
  if (!is_contained({"lo", "hi", "wide"}, Part) ||
      !(Adds ? read({Bits, Bits, Width}) : read({Bits, Bits})))
    return nullptr;
  constexpr Intrinsic::ID High[][2] = {
      {Intrinsic::nvvm_mulhi_ui, Intrinsic::nvvm_mulhi_i},
      {Intrinsic::nvvm_mulhi_ull, Intrinsic::nvvm_mulhi_ll}};
  auto Widened = [&](Value *V) {
    return B.CreateIntCast(
        V, B.getIntNTy(Part == "hi" && Bits < 32 ? 2 * Bits : Width), IsSigned);
  };
  Value *Left = Widened(In[0]), *Right = Widened(In[1]);
  Value *Product =
      Part == "hi" && Bits >= 32
          ? B.CreateIntrinsic(High[Bits == 64][IsSigned], {Left, Right})
          : B.CreateMul(Left, Right);
  if (Part == "hi" && Bits < 32)
    Product = B.CreateTrunc(B.CreateLShr(Product, Bits), B.getIntNTy(Bits));
  return Adds ? B.CreateAdd(Product, In[2]) : Product;
}

Value *IntegerLifter::shift() {
  if (!read({Bits, 32}))
    return nullptr;
  Value *Fits = B.CreateICmpULT(In[1], B.getInt32(Bits));
  auto IfItFits = [&](Value *Then, Value *Else) {
    auto *Known = dyn_cast<ConstantInt>(Fits);
    return !Known           ? B.CreateSelect(Fits, Then, Else)
           : Known->isOne() ? Then
                            : Else;
  };
  Value *By = B.CreateZExtOrTrunc(IfItFits(In[1], B.getInt32(Bits - 1)),
                                  B.getIntNTy(Bits));
  if (Operation == "shr" && IsSigned)
    return B.CreateAShr(In[0], By);
  return IfItFits(Operation == "shl" ? B.CreateShl(In[0], By)
                                     : B.CreateLShr(In[0], By),
                  constant(0));
}

Value *IntegerLifter::extractField() {
  if (!read({Bits, 32, 32}) || !isa<ConstantInt>(In[1]) ||
      !isa<ConstantInt>(In[2]))
    return nullptr;
  uint64_t Start = cast<ConstantInt>(In[1])->getZExtValue(),
           Length = cast<ConstantInt>(In[2])->getZExtValue();
  if (!Length || Start + Length > Bits)
    return nullptr;
  if (IsSigned)
    return B.CreateAShr(B.CreateShl(In[0], Bits - Start - Length),
                        Bits - Length);
  return B.CreateAnd(B.CreateLShr(In[0], Start),
                     APInt::getLowBitsSet(Bits, Length));
}

/// In IR a division must not be made unless its guard holds.
Value *IntegerLifter::divide() {
  using I = Instruction;
  if (S.Guard || !read({Bits, Bits}))
    return nullptr;
  return B.CreateBinOp(Operation == "div" ? (IsSigned ? I::SDiv : I::UDiv)
                                          : (IsSigned ? I::SRem : I::URem),
                       In[0], In[1]);
}

Value *IntegerLifter::unary() {
  if (!read({Bits}))
    return nullptr;
  return Operation == "not"   ? B.CreateNot(In[0])
         : Operation == "neg" ? B.CreateNeg(In[0])
                              : B.CreateBinaryIntrinsic(Intrinsic::smax, In[0],
                                                        B.CreateNeg(In[0]));
}

Value *IntegerLifter::binary() {
  using I = Instruction;
  I::BinaryOps How = StringSwitch<I::BinaryOps>(Operation)
                         .Case("add", I::Add)
                         .Case("sub", I::Sub)
                         .Case("and", I::And)
                         .Case("or", I::Or)
                         .Case("xor", I::Xor)
                         .Default(I::BinaryOpsEnd);
  bool IsExtreme = Operation == "min" || Operation == "max";
  if ((How == I::BinaryOpsEnd && !IsExtreme) || !read({Bits, Bits}))
    return nullptr;
  if (!IsExtreme)
    return B.CreateBinOp(How, In[0], In[1]);
  return B.CreateBinaryIntrinsic(
      Operation == "min" ? (IsSigned ? Intrinsic::smin : Intrinsic::umin)
                         : (IsSigned ? Intrinsic::smax : Intrinsic::umax),
      In[0], In[1]);
}

bool IntegerLifter::run() {
  if (!Bits || S.Operands.empty())
    return false;
  Guard = F.guard();
  if (Operation == "mov")
    return move();
  if (Operation == "selp")
    return read({Bits, Bits, 1}) && give(B.CreateSelect(In[2], In[0], In[1]));
  if (IsFloat || Bits > 64)
    return false;
  if (S.name() == "setp")
    return compare();
  using Step = Value *(IntegerLifter::*)();
  Step ByName = StringSwitch<Step>(S.name())
                    .Case("cvt", &IntegerLifter::convert)
                    .Case("cvta", &IntegerLifter::convertAddress)
                    .Cases({"mul", "mad"}, &IntegerLifter::multiply)
                    .Default(&IntegerLifter::binary);
  Step Chosen =
      StringSwitch<Step>(Operation)
          .Cases({"shl", "shr"}, &IntegerLifter::shift)
          .Cases({"mapa", "mapa.shared::cluster"}, &IntegerLifter::mapAddress)
          .Case("bfe", &IntegerLifter::extractField)
          .Cases({"div", "rem"}, &IntegerLifter::divide)
          .Cases({"not", "neg", "abs"}, &IntegerLifter::unary)
          .Default(ByName);
  return give((this->*Chosen)());
}

} // namespace

bool liftInteger(const Statement &S, Frame &F) {
  return IntegerLifter(S, F).run();
}

} // namespace gpubounds::ptx
