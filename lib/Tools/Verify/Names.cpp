#include "Tools/Verify/Names.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gpubounds {

bool isWordPart(char C) { return isAlnum(C) || C == '_'; }

StringRef nameAt(StringRef Text) {
  return Text
      .take_while(
          [](char C) { return isWordPart(C) || StringRef(".[]").contains(C); })
      .rtrim('.');
}

namespace {
struct Phrase {
  StringRef Whole, Name;
  std::optional<uint32_t> Position, Byte;
};
} // namespace

/// Takes \p Words and then a number from \p Text, if all of them come next.
static std::optional<uint32_t> takeNumbered(StringRef &Text,
                                            ArrayRef<StringRef> Words) {
  StringRef Rest = Text;
  auto Next = [&] {
    StringRef Word = (Rest = Rest.ltrim()).take_while(isWordPart);
    Rest = Rest.drop_front(Word.size());
    return Word;
  };
  uint32_t Number = 0;
  if (!all_of(Words,
              [&](StringRef W) { return Next().equals_insensitive(W); }) ||
      Next().getAsInteger(10, Number))
    return std::nullopt;
  Text = Rest;
  return Number;
}

static Phrase readPhrase(StringRef Text) {
  Phrase P;
  StringRef Rest = Text;
  P.Position = takeNumbered(Rest, {"parameter"});
  if (!P.Position)
    P.Name = nameAt(Text), Rest = Text.drop_front(P.Name.size());
  P.Byte = takeNumbered(Rest, {"at", "byte"});
  P.Whole = Text.drop_back(Rest.size());
  return P;
}

StringRef phraseAt(StringRef Text) { return readPhrase(Text).Whole; }

bool isNull(StringRef Word) {
  return Word.equals_insensitive("null") || Word.equals_insensitive("nullptr");
}

StringRef asDimension(StringRef Name) {
  for (StringRef Known : {"gridDim.x", "gridDim.y", "gridDim.z", "blockDim.x",
                          "blockDim.y", "blockDim.z"})
    if (Known.equals_insensitive(Name))
      return Known;
  return "";
}

static uint64_t builtinBytes(StringRef Type) {
  if (uint64_t Bytes = StringSwitch<uint64_t>(Type)
                           .Cases({"byte", "char", "bool"}, 1)
                           .Cases({"short", "short int", "half", "halve"}, 2)
                           .Cases({"__half", "__nv_bfloat16"}, 2)
                           .Cases({"float", "int", "unsigned"}, 4)
                           .Cases({"double", "long", "long int"}, 8)
                           .Cases({"long long", "long long int"}, 8)
                           .Cases({"size_t", "ptrdiff_t", "pointer"}, 8)
                           .Default(0))
    return Bytes;
  if (Type.consume_front("unsigned ") || Type.consume_front("signed "))
    return builtinBytes(Type);
  // uint8_t, int64, float32 and CUDA's vectors, such as uchar4.
  Type.consume_front("u"), Type.consume_back("_t");
  StringRef Scalar = Type.take_while(isAlpha);
  unsigned Number = 0;
  if (Type.drop_front(Scalar.size()).getAsInteger(10, Number))
    return 0;
  if (Number <= 4)
    return Number * builtinBytes(Scalar);
  return is_contained({"int", "float", "bfloat"}, Scalar) &&
                 is_contained({8u, 16u, 32u, 64u}, Number)
             ? Number / 8
             : 0;
}

Names::Names(const Kernel &K, const KernelDetails &Details, bool IsLifted)
    : Fields(K.Fields), ParamBytes(K.ParamBytes), IsLifted(IsLifted) {
  append_range(Fields, Details.Declared);
  copy_if(K.Objects, std::back_inserter(Buffers),
          [](const Object &O) { return O.Kind == ObjectKind::Buffer; });
}

void Names::add(const SourceNames &More) {
  FromSource.TypeBytes.insert(More.TypeBytes.begin(), More.TypeBytes.end());
  FromSource.Constants.insert(More.Constants.begin(), More.Constants.end());
}

const Field *Names::field(StringRef Name) const {
  Phrase P = readPhrase(Name);
  auto It = find_if(Fields, [&](const Field &F) {
    if (!P.Position && !P.Byte)
      return F.Name == Name;
    return (P.Position ? F.Param + 1 == P.Position
                       : readPhrase(F.Name).Name == P.Name) &&
           (P.Byte ? F.Offset == P.Byte
                   : F.Param < ParamBytes.size() &&
                         F.Bytes == ParamBytes[F.Param]);
  });
  return It == Fields.end() ? nullptr : &*It;
}

bool Names::pointer(StringRef Name) const {
  return field(Name) && field(Name)->IsPointer;
}

std::optional<int64_t> Names::constant(StringRef Name) const {
  auto It = FromSource.Constants.find(Name.str());
  return It == FromSource.Constants.end() ? std::nullopt
                                          : std::optional(It->second);
}

uint64_t Names::bytesOf(StringRef Written) const {
  SmallVector<StringRef> Words;
  SplitString(Written, Words, " \t`");
  erase(Words, "const");
  std::string Joined = join(Words, " ");
  StringRef Type = Joined;
  (void)(Type.consume_front("std::") || Type.consume_front("cuda::std::"));
  if (Type.ends_with("*"))
    return sizeof(uint64_t);
  if (auto It = FromSource.TypeBytes.find(Type.str());
      It != FromSource.TypeBytes.end())
    return It->second;
  for (const Object &O : Buffers)
    if (O.ElementType == Type)
      return O.ElementBytes;
  return builtinBytes(Type.lower());
}

uint64_t Names::bytesOfUnit(StringRef Unit) const {
  uint64_t Bytes = bytesOf(Unit);
  return !Bytes && Unit.consume_back_insensitive("s") ? bytesOf(Unit) : Bytes;
}

uint64_t Names::elementBytes(StringRef Pointer) const {
  const Field *F = field(Pointer);
  auto It =
      find_if(Buffers, [&](const Object &O) { return F && O.Name == F->Name; });
  return It == Buffers.end() ? 0 : It->ElementBytes;
}

bool Names::has(StringRef Word) const {
  constexpr StringLiteral Keywords[] = {
      "holds", "at",    "least",  "is",   "not",     "and",      "or",
      "grid",  "block", "shared", "dim3", "min",     "max",      "ceil",
      "ceilf", "floor", "sizeof", "cdiv", "element", "elements", "ceil_div"};
  return field(Word) || constant(Word) || bytesOfUnit(Word) || isNull(Word) ||
         !asDimension(Word).empty() || is_contained(Keywords, Word.lower());
}

} // namespace gpubounds
