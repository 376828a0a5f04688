#include "Ptx/Syntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gpubounds::ptx {

bool Operand::isNumber() const { return Kind == Word && isDigit(Text[0]); }

std::optional<uint64_t> Operand::integer() const {
  StringRef Digits = Text;
  Digits.consume_back("U");
  uint64_t Bits = 0;
  if (!isNumber() || Sign == '!' || Digits.getAsInteger(0, Bits))
    return std::nullopt;
  return Sign ? -Bits : Bits;
}

bool Statement::has(StringRef Modifier) const {
  return is_contained(split(Text.split('.').second, '.'), Modifier);
}

bool Statement::hasFamily(StringRef Start) const {
  return any_of(split(Text.split('.').second, '.'),
                [&](StringRef Word) { return Word.starts_with(Start); });
}

const Function *Listing::function(StringRef Name) const {
  const Function *Found = nullptr;
  for (const Function &F : Functions)
    if (F.Name == Name && (!Found || F.HasBody))
      Found = &F;
  return Found;
}

unsigned bitsOfType(StringRef Type) {
  return StringSwitch<unsigned>(Type)
      .Case("pred", 1)
      .Cases({"b8", "u8", "s8"}, 8)
      .Cases({"b16", "u16", "s16", "f16"}, 16)
      .Cases({"b32", "u32", "s32", "f32", "f16x2"}, 32)
      .Cases({"b64", "u64", "s64", "f64"}, 64)
      .Case("b128", 128)
      .Default(0);
}

} // namespace gpubounds::ptx
