#include "Frontend/Ptx/Cubin.h"
#include "Format/Companion.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugLine.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace llvm::object;

namespace gpubounds::ptx {

using Elf = ELF64LEObjectFile;

static std::optional<Elf> open(StringRef Cubin) {
  return expectedToStdOptional(Elf::create({Cubin, ""}));
}

static std::optional<SectionRef> sectionNamed(const Elf &File, StringRef Name) {
  for (SectionRef Section : File.sections())
    if (expectedToStdOptional(Section.getName()) == Name)
      return Section;
  return std::nullopt;
}

static StringRef contentsOf(const Elf &File, StringRef Name) {
  std::optional<SectionRef> Section = sectionNamed(File, Name);
  return Section ? expectedToStdOptional(Section->getContents()).value_or("")
                 : "";
}

Expected<std::string> textInCubin(StringRef Cubin) {
  std::optional<Elf> File = open(Cubin);
  std::string Text = File ? contentsOf(*File, PtxSection).str() : "";
  if (Text.empty())
    return createStringError("its cubin holds no PTX");
  replace(Text, '\0', '\n');
  return Text;
}

namespace {
/// Each function's addresses count from 0.
struct LineTable {
  LineTable(const Elf &File, StringRef Section, const DWARFContext &Context);

  DWARFDebugLine::LineTable Parsed;
  /// By the function's symbol, in the order of their addresses.
  std::map<uint32_t, std::vector<DWARFDebugLine::Row>> Rows;
};
} // namespace

LineTable::LineTable(const Elf &File, StringRef Section,
                     const DWARFContext &Context) {
  DWARFDataExtractor Data(contentsOf(File, Section), /*IsLittleEndian=*/true,
                          /*AddressSize=*/8);
  uint64_t Offset = 0;
  if (errorToBool(Parsed.parse(Data, &Offset, Context, nullptr, consumeError)))
    return;
  // A sequence starts with the one relocation that names its function.
  std::map<uint64_t, uint32_t> Starts;
  for (StringRef Prefix : {".rela", ".rel"})
    if (auto Relocations = sectionNamed(File, (Prefix + Section).str()))
      for (RelocationRef R : Relocations->relocations())
        Starts[R.getOffset()] = R.getSymbol()->getRawDataRefImpl().d.b;
  auto Start = Starts.begin();
  for (const DWARFDebugLine::Row &Row : Parsed.Rows)
    if (Start != Starts.end() && Row.EndSequence)
      ++Start;
    else if (Start != Starts.end())
      Rows[Start->second].push_back(Row);
}

void addSourcePositions(Module &Whole, StringRef Cubin,
                        function_ref<bool(StringRef)> IsLibrary) {
  std::optional<Elf> File = open(Cubin);
  if (!File)
    return;
  std::unique_ptr<DWARFContext> Context =
      DWARFContext::create(StringMap<std::unique_ptr<MemoryBuffer>>(), 8);
  LineTable OfSource(*File, ".debug_line", *Context),
      OfPtx(*File, ".nv_debug_line_sass", *Context);
  for (uint64_t I = 1; OfSource.Parsed.hasFileAtIndex(I); ++I)
    if (std::string Path;
        OfSource.Parsed.getFileNameByIndex(
            I, "", DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
            Path) &&
        !IsLibrary(Path))
      Whole.Files[I] = Path;

  DenseMap<uint64_t, SourcePosition> ByPtxLine;
  for (auto &[Symbol, Rows] : OfSource.Rows) {
    erase_if(Rows, [&](auto &Row) { return !Whole.Files.contains(Row.File); });
    auto Next = Rows.begin();
    SourcePosition Last;
    for (const DWARFDebugLine::Row &Made : OfPtx.Rows[Symbol]) {
      for (; Next != Rows.end() && Next->Address.Address <= Made.Address.Address;
           ++Next)
        Last = {Next->File, Next->Line, Next->Column};
      ByPtxLine.try_emplace(Made.Line, Last);
    }
  }
  for (Function &F : Whole.Functions)
    for (Statement &S : F.Body)
      S.From = ByPtxLine.lookup(S.Line);
}

std::optional<uint64_t> offsetInCubin(StringRef Cubin, StringRef Name) {
  std::optional<Elf> File = open(Cubin);
  if (!File)
    return std::nullopt;
  for (ELFSymbolRef Symbol : File->symbols())
    if (expectedToStdOptional(Symbol.getName()) == Name) {
      auto Section = expectedToStdOptional(Symbol.getSection());
      std::optional<uint64_t> Value = expectedToStdOptional(Symbol.getValue());
      if (Value && Section && *Section != File->section_end() &&
          !(*Section)->isVirtual())
        return ELFSectionRef(**Section).getOffset() + *Value;
    }
  return std::nullopt;
}

} // namespace gpubounds::ptx
