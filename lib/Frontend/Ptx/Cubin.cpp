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
  /// For each row, the number in its sequence of the row that it was inlined
  /// at, from 1, or 0.
  std::vector<uint64_t> callers();

  DWARFDataExtractor Data;
  DWARFDebugLine::LineTable Parsed;
  /// By the function's symbol, its rows.
  std::map<uint32_t, std::pair<size_t, size_t>> Sequences;
};
} // namespace

LineTable::LineTable(const Elf &File, StringRef Section,
                     const DWARFContext &Context)
    : Data(contentsOf(File, Section), /*IsLittleEndian=*/true,
           /*AddressSize=*/8) {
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
  for (size_t First = 0, I = 0; I < Parsed.Rows.size() && Start != Starts.end();
       ++I)
    if (Parsed.Rows[I].EndSequence)
      Sequences[Start++->second] = {std::exchange(First, I + 1), I};
}

/// LLVM skips NVIDIA's opcode for that.
std::vector<uint64_t> LineTable::callers() {
  constexpr uint8_t InlinedCall = 0x90;
  const DWARFDebugLine::Prologue &Head = Parsed.Prologue;
  std::vector<uint64_t> All;
  DataExtractor::Cursor At(Head.getLength());
  for (uint64_t Caller = 0; At && All.size() < Parsed.Rows.size();) {
    uint8_t Opcode = Data.getU8(At);
    if (Opcode == dwarf::DW_LNS_extended_op) {
      uint64_t Length = Data.getULEB128(At);
      StringRef Whole = Data.getBytes(At, Length);
      uint64_t Operands = 1;
      if (Whole.starts_with(char(InlinedCall)))
        Caller = DataExtractor(Whole, true, 8).getULEB128(&Operands);
      else if (Whole.starts_with(char(dwarf::DW_LNE_end_sequence)))
        All.push_back(Caller = 0);
    } else if (Opcode == dwarf::DW_LNS_copy || Opcode >= Head.OpcodeBase) {
      All.push_back(Caller);
    } else if (Opcode == dwarf::DW_LNS_fixed_advance_pc) {
      Data.getU16(At);
    } else if (Opcode <= Head.StandardOpcodeLengths.size()) {
      for (unsigned I = 0; I < Head.StandardOpcodeLengths[Opcode - 1]; ++I)
        Data.getSLEB128(At);
    }
  }
  consumeError(At.takeError());
  All.resize(Parsed.Rows.size());
  return All;
}

void addSourcePositions(Listing &Whole, StringRef Cubin) {
  std::optional<Elf> File = open(Cubin);
  if (!File)
    return;
  std::unique_ptr<DWARFContext> Context =
      DWARFContext::create(StringMap<std::unique_ptr<MemoryBuffer>>(), 8);
  LineTable OfSource(*File, ".debug_line", *Context),
      OfPtx(*File, ".nv_debug_line_sass", *Context);
  if (OfSource.Sequences.empty())
    return;
  for (uint64_t I = 1; OfSource.Parsed.hasFileAtIndex(I); ++I)
    OfSource.Parsed.getFileNameByIndex(
        I, "", DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
        Whole.Files[I]);

  std::vector<uint64_t> Callers = OfSource.callers();
  const auto &Rows = OfSource.Parsed.Rows;
  DenseMap<uint64_t, unsigned> ByPtxLine;
  for (auto [Symbol, Sequence] : OfSource.Sequences) {
    auto [First, End] = Sequence;
    unsigned Before = Whole.Positions.size() - 1;
    for (size_t I = First; I < End; ++I)
      Whole.Positions.push_back({Rows[I].File, Rows[I].Line, Rows[I].Column,
                                 Callers[I] && Callers[I] <= I - First
                                     ? unsigned(Before + Callers[I])
                                     : 0});
    size_t Next = First;
    for (auto [I, Last] = OfPtx.Sequences[Symbol]; I < Last; ++I) {
      const DWARFDebugLine::Row &Made = OfPtx.Parsed.Rows[I];
      while (Next < End && Rows[Next].Address.Address <= Made.Address.Address)
        ++Next;
      if (Next > First)
        ByPtxLine.try_emplace(Made.Line, Before + Next - First);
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
