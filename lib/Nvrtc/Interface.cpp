#include "Nvrtc/Interface.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpubounds {

PtxInterface::PtxInterface(StringRef Ptx) {
  const Regex Entry(R"(^(\.[a-z]+ +)?\.entry +([^ (]+))"),
      Parameter(R"(^\.param .*\.[busf]([0-9]+) [^[]*(\[([0-9]+)\])?)"),
      Variable(
          R"(^(\.[a-z]+ +)?\.(global|const) .*\.[a-z]+[0-9]* ([A-Za-z_][^ ;=[]*))");
  std::string *Parameters = nullptr;
  SmallVector<StringRef> Parts;
  for (StringRef Line : split(Ptx, '\n')) {
    Line = Line.trim().split(" =").first;
    if (Line.starts_with(")") || Line.starts_with("{"))
      Parameters = nullptr;
    if (!Line.starts_with(".") || Line.starts_with(".reg") ||
        Line.starts_with(".loc"))
      continue;
    if (Line.consume_front(".target ")) {
      Target = Line.split(',').first.trim();
    } else if (Entry.match(Line, &Parts)) {
      Parameters = &(Kernels[Parts[2].str()] = "");
    } else if (Parameters && Parameter.match(Line, &Parts)) {
      uint64_t Bits = 0, Count = 1;
      to_integer(Parts[1], Bits), to_integer(Parts[3], Count);
      *Parameters += utostr(Bits / 8 * Count) + " ";
    } else if (Variable.match(Line, &Parts)) {
      Variables.insert(Parts[3].str());
    }
  }
  // NVRTC keeps constants that it has folded away.
  StringMap<unsigned> Mentions;
  SmallVector<StringRef> Words;
  SplitString(Ptx, Words, " \t\r\n,;[]{}()+=");
  for (StringRef Word : Words)
    if (++Mentions[Word] == 2 && Variables.count(Word.str()))
      Used.insert(Word.str());
}

std::string PtxInterface::shortfall(const PtxInterface &Expected) const {
  for (const auto &[Name, Parameters] : Expected.Kernels) {
    auto It = Kernels.find(Name);
    if (It == Kernels.end())
      return "clang makes no kernel named " + Name;
    if (It->second != Parameters)
      return "clang lays out the parameters of " + Name + " differently";
  }
  // The others are the compiler's own, or are local to a function or a file.
  for (const std::string &Name : Expected.Used)
    if (StringRef Text = Name;
        !Text.starts_with("__") && !Text.starts_with("_ZZ") &&
        !Text.contains("_INTERNAL_") && !Text.starts_with("_ZT") &&
        !Text.contains('$') && !Variables.count(Name))
      return "clang makes no variable named " + Name;
  return "";
}

} // namespace gpubounds
