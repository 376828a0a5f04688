#include "Analysis/InlinePtx.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr StringLiteral UnknownInstruction =
    "the extent of this PTX instruction is not known";
constexpr StringLiteral UnknownOperand =
    "its PTX computes the address or the size itself";
constexpr StringLiteral UnknownFlow =
    "its PTX decides by itself whether to run";

/// As in "@!p ld.global.u32 $0, [$1+4]".
struct Statement {
  StringRef Guard;
  SmallVector<StringRef> Opcode, Operands;
  bool FollowsScope = false;

  bool has(StringRef Part) const { return is_contained(Opcode, Part); }
  bool hasPrefix(StringRef Start) const {
    return any_of(Opcode,
                  [&](StringRef Part) { return Part.starts_with(Start); });
  }
};

std::string withoutComments(StringRef Text) {
  std::string Kept;
  while (!Text.empty()) {
    if (Text.starts_with("//"))
      Text = Text.substr(Text.find('\n'));
    else if (Text.starts_with("/*"))
      Text = Text.split("*/").second;
    else
      Kept += Text.front(), Text = Text.drop_front();
  }
  return Kept;
}

Statement parseStatement(StringRef Text) {
  auto TakeWord = [&] {
    StringRef Word = Text.take_until(
        [](char C) { return isSpace(C) || C == '[' || C == '{' || C == '$'; });
    Text = Text.drop_front(Word.size()).ltrim();
    return Word;
  };
  Statement S;
  size_t Begin = Text.find_first_not_of("{}$()| \t\r\n");
  S.FollowsScope = Text.substr(0, Begin).find_first_of("})") != Text.npos;
  Text = Text.substr(Begin);
  if (Text.consume_front("@")) {
    S.Guard = Text.take_until(isSpace);
    Text = Text.drop_front(S.Guard.size()).ltrim();
  }
  TakeWord().split(S.Opcode, '.');
  int Depth = 0;
  size_t Start = 0;
  for (auto [At, C] : enumerate(Text)) {
    Depth += (C == '{' || C == '[') - (C == '}' || C == ']');
    if (C == ',' && !Depth) {
      S.Operands.push_back(Text.slice(Start, At).trim());
      Start = At + 1;
    }
  }
  S.Operands.push_back(Text.substr(Start).trim());
  return S;
}

/// Takes "$3" or "${3:x}" from the front of \p Text.
std::optional<unsigned> takeOperand(StringRef &Text) {
  unsigned Number = 0;
  if (!Text.consume_front("$"))
    return std::nullopt;
  bool IsBraced = Text.consume_front("{");
  if (Text.consumeInteger(10, Number) || Number > 1000)
    return std::nullopt;
  if (IsBraced)
    Text = Text.split('}').second;
  return Number;
}

/// The bytes that the types in an opcode such as ld.v4.f32 add up to.
unsigned bytesOf(const Statement &S) {
  unsigned Count = 1, Bytes = 0;
  for (StringRef Part : S.Opcode) {
    Count *= StringSwitch<unsigned>(Part)
                 .Case("v2", 2)
                 .Case("v4", 4)
                 .Case("v8", 8)
                 .Default(1);
    unsigned Bits = 0, Packed = Part.consume_back("x2") ? 2 : 1;
    if (any_of(ArrayRef<StringRef>{"bf", "b", "u", "s", "f"},
               [&](StringRef Type) { return Part.consume_front(Type); }) &&
        !Part.getAsInteger(10, Bits) && isPowerOf2_32(Bits) && Bits <= 128)
      Bytes = Packed * Bits / 8;
  }
  return Count * Bytes;
}

class Reader {
public:
  explicit Reader(const TiedOperands &Tied) : Tied(Tied) {}
  void read(const Statement &S);
  PtxEffects Result;

private:
  std::optional<PtxValue> valueOf(StringRef Text) const;
  void noteResults(const Statement &S);
  void add(const Statement &S, StringRef Address, PtxAccess A);
  void readCopy(const Statement &S);
  void readAccess(const Statement &S, StringRef Address);

  const TiedOperands &Tied;
  StringMap<PtxCondition> Predicates;
  /// Operands that no longer hold what the program passed.
  DenseSet<unsigned> Overwritten;
};

std::optional<PtxValue> Reader::valueOf(StringRef Text) const {
  Text = Text.trim();
  PtxValue V;
  if (!Text.starts_with("$"))
    return Text.getAsInteger(0, V.Number) ? std::nullopt : std::optional(V);
  V.Operand = takeOperand(Text);
  if (!V.Operand || !Text.empty() || Overwritten.contains(*V.Operand))
    return std::nullopt;
  return V;
}

void Reader::noteResults(const Statement &S) {
  StringRef Target = S.Operands[0];
  if (Target.starts_with("["))
    return;
  for (StringRef Name : split(Target, '|'))
    Predicates.erase(Name.trim());
  if (S.Opcode[0] == "setp" && S.Guard.empty() && S.Operands.size() == 3 &&
      (S.has("ne") || S.has("eq")) && !S.hasPrefix("f") && S.Operands[2] == "0")
    if (std::optional<PtxValue> V = valueOf(S.Operands[1]); V && V->Operand)
      Predicates[Target] = {*V->Operand, S.has("eq")};
  while (!(Target = Target.substr(Target.find('$'))).empty())
    if (std::optional<unsigned> Operand = takeOperand(Target)) {
      Overwritten.insert(*Operand);
      for (auto [Output, Input] : Tied)
        if (Output == *Operand || Input == *Operand)
          Overwritten.insert(Output), Overwritten.insert(Input);
    }
}

void Reader::add(const Statement &S, StringRef Address, PtxAccess A) {
  if (StringRef Guard = S.Guard; !Guard.empty()) {
    bool IsNegated = Guard.consume_front("!");
    if (auto It = Predicates.find(Guard); It != Predicates.end()) {
      A.OnlyIf.push_back({It->second.Operand, It->second.IfZero != IsNegated});
    } else if (std::optional<PtxValue> V = valueOf(Guard); V && V->Operand) {
      A.OnlyIf.push_back({*V->Operand, IsNegated});
    } else {
      Result.Unknown = UnknownFlow;
      return;
    }
  }
  auto [BaseText, OffsetText] = Address.trim("[]").split('+');
  std::optional<PtxValue> Base = valueOf(BaseText),
                          Offset = OffsetText.empty() ? PtxValue()
                                                      : valueOf(OffsetText);
  if (!Address.starts_with("[") || !Base || !Base->Operand || !Offset) {
    Result.Unknown = UnknownOperand;
    return;
  }
  A.Address = *Base->Operand, A.Offset = *Offset;
  Result.Accesses.push_back(std::move(A));
}

/// cp.async.ca.shared.global [to], [from], size{, from-size or ignore}{,
/// policy}
void Reader::readCopy(const Statement &S) {
  size_t Count = S.Operands.size() - S.has("L2::cache_hint");
  std::optional<PtxValue> Size =
      Count >= 3 ? valueOf(S.Operands[2]) : std::nullopt;
  if (!Size) {
    Result.Unknown = UnknownOperand;
    return;
  }
  // Where the size is an operand, it is at least this aligned.
  unsigned Alignment = S.has("cg") || Size->Number == 16 ? 16
                       : Size->Number == 8               ? 8
                                                         : 4;
  PtxAccess From{AccessKind::Read, false, 0, {}, *Size, Alignment};
  if (Count > 3) {
    if (auto Ignore = Predicates.find(S.Operands[3]);
        Ignore != Predicates.end())
      From.OnlyIf.push_back({Ignore->second.Operand, !Ignore->second.IfZero});
    else if (std::optional<PtxValue> Part = valueOf(S.Operands[3]))
      From.Bytes = *Part;
    else
      Result.Unknown = UnknownOperand;
  }
  add(S, S.Operands[1], From);
  add(S, S.Operands[0], {AccessKind::Write, true, 0, {}, *Size, Alignment});
}

void Reader::readAccess(const Statement &S, StringRef Address) {
  StringRef Name = S.Opcode[0];
  if (Name == "cp" && S.has("async") && (S.has("ca") || S.has("cg")))
    return readCopy(S);
  std::optional<AccessKind> Kind =
      StringSwitch<std::optional<AccessKind>>(Name)
          .Cases({"ld", "ldu", "ldmatrix"}, AccessKind::Read)
          .Cases({"st", "stmatrix"}, AccessKind::Write)
          .Cases({"atom", "red"}, AccessKind::Atomic)
          .Default(std::nullopt);
  bool IsMatrix = Name.ends_with("matrix");
  unsigned Bytes = !IsMatrix ? bytesOf(S) : S.has("m8n8") ? 16 : 0;
  if (!Kind || !Bytes || S.has("async") || S.has("bulk") ||
      S.has("shared::cluster") || S.has("local") || S.has("const") ||
      S.hasPrefix("param")) {
    Result.Unknown = UnknownInstruction;
    return;
  }
  unsigned Lanes = !IsMatrix ? 0 : S.has("x4") ? 32 : S.has("x2") ? 16 : 8;
  add(S, Address,
      {*Kind,
       S.hasPrefix("shared"),
       0,
       {},
       {std::nullopt, Bytes},
       Bytes,
       Lanes});
}

void Reader::read(const Statement &S) {
  // A name may stand for another register from here on.
  if (S.FollowsScope || (S.has("reg") && S.Operands[0].starts_with(".pred")))
    Predicates.clear();
  StringRef Name = S.Opcode[0];
  const auto *Address =
      find_if(S.Operands, [](StringRef O) { return O.contains('['); });
  if (is_contained({"tex", "tld4", "suld", "sust", "sured"}, Name))
    Result.Unknown = UsesTexture;
  else if (Name == "call" || (Name == "wgmma" && S.has("mma_async")))
    Result.Unknown = UnknownInstruction;
  else if (bool IsDirective = Name.empty() && S.Opcode.size() > 1;
           Address != S.Operands.end() && !IsDirective &&
           !Name.starts_with("prefetch"))
    readAccess(S, *Address);
  noteResults(S);
}

} // namespace

PtxEffects readInlinePtx(StringRef Text, const TiedOperands &Tied) {
  std::string Code = withoutComments(Text);
  Reader R(Tied);
  bool Jumps = false;
  for (StringRef Part : split(Code, ';')) {
    Statement S = parseStatement(Part);
    // A label hides the instruction after it from the parser.
    if (S.Opcode[0].contains(':') ||
        is_contained({"bra", "brx", "exit", "ret"}, S.Opcode[0]))
      Jumps = true;
    R.read(S);
  }
  if (Jumps && StringRef(Code).contains('['))
    R.Result.Unknown = UnknownFlow;
  if (!R.Result.Unknown.empty())
    R.Result.Accesses.clear();
  return R.Result;
}

} // namespace gpubounds
