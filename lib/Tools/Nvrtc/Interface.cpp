#include "Tools/Nvrtc/Interface.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpubounds {

static uint64_t bytesOf(StringRef TypeBits, StringRef Elements) {
  uint64_t Bits = 0, Count = 1;
  to_integer(TypeBits, Bits), to_integer(Elements, Count);
  return Bits / 8 * Count;
}

PtxInterface::PtxInterface(StringRef Ptx) {
  const Regex Entry(R"(^(\.[a-z]+ +)?\.entry +([^ (]+))"),
      Parameter(
          R"(^\.param (\.align [0-9]+ )?\.[busf]([0-9]+) [^[]*(\[([0-9]+)\])?)"),
      Directive(R"(^\.(maxntid|reqntid|[a-z]*cluster[a-z]*))"),
      Variable(
          R"(^(\.[a-z]+ +)?\.(global|const) .*\.[a-z]+([0-9]*) ([A-Za-z_][^ ;=[]*)(\[([0-9]+)\])?)");
  Kernel *Current = nullptr;
  SmallVector<StringRef> Parts;
  for (StringRef Line : split(Ptx, '\n')) {
    Line = Line.split("//").first.split(" =").first.trim();
    if (Line.starts_with("{") || Line.starts_with(";"))
      Current = nullptr;
    if (!Line.starts_with(".") || Line.starts_with(".reg") ||
        Line.starts_with(".loc"))
      continue;
    if (Line.consume_front(".target ")) {
      Target = Line.split(',').first.trim();
    } else if (Entry.match(Line, &Parts)) {
      Current = &(Kernels[Parts[2].str()] = {});
    } else if (Current && Parameter.match(Line, &Parts)) {
      Current->Parameters +=
          Parts[1].str() + utostr(bytesOf(Parts[2], Parts[4])) + " ";
    } else if (Current && Directive.match(Line)) {
      // Only NVRTC writes out the dimensions that are 1.
      while (Line.consume_back(", 1"))
        ;
      Current->Directives.insert(Line.str());
    } else if (Variable.match(Line, &Parts)) {
      Variables[Parts[4].str()] =
          (Line.contains(".managed") ? "managed" : Parts[2].str()) + " " +
          utostr(bytesOf(Parts[3], Parts[6]));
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
  for (const auto &[Name, Wanted] : Expected.Kernels) {
    auto It = Kernels.find(Name);
    if (It == Kernels.end())
      return "clang makes no kernel named " + Name;
    if (It->second.Parameters != Wanted.Parameters)
      return "clang lays out the parameters of " + Name + " differently";
    if (It->second.Directives != Wanted.Directives)
      return "clang gives " + Name + " other limits on its launches";
  }
  for (const auto &[Name, Shape] : Expected.Variables)
    if (auto It = Variables.find(Name);
        It != Variables.end() && It->second != Shape)
      return "clang gives the variable " + Name + " another size or place";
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
