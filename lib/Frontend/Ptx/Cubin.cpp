#include "Frontend/Ptx/Cubin.h"
#include "Format/Images.h"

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

/// A linked cubin has a section for each file. \p LinesBefore is told where in
/// the whole each starts.
static std::string textIn(const Elf &File, StringMap<unsigned> &LinesBefore) {
  std::string Text;
  for (SectionRef Section : File.sections())
    if (StringRef Name = expectedToStdOptional(Section.getName()).value_or("");
        Name.starts_with(PtxSection) && Text.size() <= MostTextBytes) {
      LinesBefore[Name] = count(Text, '\0');
      Text += expectedToStdOptional(Section.getContents()).value_or("");
      Text += '\0';
    }
  replace(Text, '\0', '\n');
  return Text;
}

Expected<std::string> textInCubin(StringRef Cubin) {
  std::optional<Elf> File = open(Cubin);
  StringMap<unsigned> Unused;
  std::string Text = File ? textIn(*File, Unused) : "";
  if (Text.empty())
    return createStringError("its cubin holds no PTX");
  return Text;
}

Expected<std::vector<std::string>> kernelsInCubin(StringRef Cubin) {
  constexpr uint8_t IsEntry = 0x10;
  std::optional<Elf> File = open(Cubin);
  if (!File || File->symbols().empty())
    return createStringError("its cubin is damaged");
  std::vector<std::string> Names;
  for (ELFSymbolRef Symbol : File->symbols()) {
    // This fails where the accessors below would abort.
    if (Error Failure = File->getSymbol(Symbol.getRawDataRefImpl()).takeError())
      return Failure;
    if (Symbol.getELFType() != ELF::STT_FUNC ||
        !(Symbol.getOther() & IsEntry) || !Symbol.getSize())
      continue;
    Expected<StringRef> Name = Symbol.getName();
    if (!Name)
      return Name.takeError();
    Names.push_back(Name->str());
  }
  return Names;
}

unsigned registersInCubin(StringRef Cubin, StringRef Kernel) {
  constexpr uint8_t HasLength = 4, RegisterCount = 0x2f;
  std::optional<Elf> File = open(Cubin);
  if (!File)
    return 0;
  std::vector<StringRef> Names{""};
  for (ELFSymbolRef Symbol : File->symbols())
    Names.push_back(expectedToStdOptional(Symbol.getName()).value_or(""));
  DataExtractor Data(contentsOf(*File, ".nv.info"), /*IsLittleEndian=*/true, 8);
  for (uint64_t At = 0; Data.isValidOffsetForDataOfSize(At, 4);) {
    uint8_t Form = Data.getU8(&At), Attribute = Data.getU8(&At);
    uint64_t Length = Data.getU16(&At), Field = At;
    if (Form != HasLength)
      continue;
    At += Length;
    if (uint32_t Index = Data.getU32(&Field); Attribute == RegisterCount &&
                                              Index < Names.size() &&
                                              Names[Index] == Kernel)
      return Data.getU32(&Field);
  }
  return 0;
}

namespace {
/// Each function's addresses count from 0.
struct LineTable {
  LineTable(const Elf &File, StringRef Section, const DWARFContext &Context);

  /// Those of each linked file, whose numbers of files are made to differ.
  std::vector<DWARFDebugLine::Row> Rows;
  std::vector<std::string> Files{""};
  /// For each row, the number in its sequence of the row that it was inlined
  /// at, from 1, or 0.
  std::vector<uint64_t> Callers;
  /// By the function's symbol, its rows.
  std::map<uint32_t, std::pair<size_t, size_t>> Sequences;
};
} // namespace

/// LLVM skips NVIDIA's opcode for that.
static std::vector<uint64_t> callersIn(const DWARFDebugLine::LineTable &Parsed,
                                       DataExtractor Data, uint64_t Start) {
  constexpr uint8_t InlinedCall = 0x90;
  const DWARFDebugLine::Prologue &Head = Parsed.Prologue;
  std::vector<uint64_t> All;
  DataExtractor::Cursor At(Start + Head.getLength());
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

LineTable::LineTable(const Elf &File, StringRef Section,
                     const DWARFContext &Context) {
  DWARFDataExtractor Data(contentsOf(File, Section), /*IsLittleEndian=*/true,
                          /*AddressSize=*/8);
  for (uint64_t Offset = 0; Data.isValidOffset(Offset);) {
    DWARFDebugLine::LineTable Parsed;
    uint64_t Start = Offset;
    if (errorToBool(
            Parsed.parse(Data, &Offset, Context, nullptr, consumeError)) ||
        Offset <= Start)
      break;
    append_range(Callers, callersIn(Parsed, Data, Start));
    for (const DWARFDebugLine::Row &Row : Parsed.Rows)
      Rows.emplace_back(Row).File += Files.size() - 1;
    for (uint64_t I = 1; Parsed.hasFileAtIndex(I); ++I)
      Parsed.getFileNameByIndex(
          I, "", DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
          Files.emplace_back());
  }
  // A sequence starts with the one relocation that names its function.
  std::map<uint64_t, uint32_t> Starts;
  // Not through SectionRef::relocations, which aborts if the file is damaged.
  auto AddStarts = [&](auto Relocations) {
    if (!Relocations)
      return consumeError(Relocations.takeError());
    for (const auto &R : *Relocations)
      Starts[R.r_offset] = R.getSymbol(/*isMips64EL=*/false);
  };
  if (auto Found = sectionNamed(File, (".rela" + Section).str()))
    AddStarts(
        File.getELFFile().relas(*File.getSection(Found->getRawDataRefImpl())));
  if (auto Found = sectionNamed(File, (".rel" + Section).str()))
    AddStarts(
        File.getELFFile().rels(*File.getSection(Found->getRawDataRefImpl())));
  auto Start = Starts.begin();
  for (size_t First = 0, I = 0; I < Rows.size() && Start != Starts.end(); ++I)
    if (Rows[I].EndSequence)
      Sequences[Start++->second] = {std::exchange(First, I + 1), I};
}

/// Only some statements start a row of machine code. A `.loc` has left an empty
/// line, so those with none between them have one position.
static void spreadPositions(MutableArrayRef<Statement> Body) {
  auto Share = [](Statement &To, const Statement &Beside) {
    if (!To.From && AbsoluteDifference(To.Line, Beside.Line) <= 1)
      To.From = Beside.From;
  };
  for (size_t I = 1; I < Body.size(); ++I)
    Share(Body[I], Body[I - 1]);
  for (size_t I = Body.size(); I > 1; --I)
    Share(Body[I - 2], Body[I - 1]);
  // ptxas has merged the others with a like access of the same base.
  DenseMap<std::pair<StringRef, StringRef>, unsigned> ByBase;
  auto Merge = [&](Statement &S) {
    for (const Operand &O : S.Operands)
      if (O.Kind == Operand::Address && !O.Parts.empty()) {
        unsigned &Last = ByBase[{S.name(), O.Parts[0].Text}];
        Last = S.From = S.From ? S.From : Last;
      }
  };
  for_each(Body, Merge), for_each(reverse(Body), Merge);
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
  for (auto [Number, Path] : drop_begin(enumerate(OfSource.Files)))
    Whole.Files[Number] = Path;
  StringMap<unsigned> LinesBefore;
  textIn(*File, LinesBefore);

  const auto &Callers = OfSource.Callers;
  const auto &Rows = OfSource.Rows;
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
      const DWARFDebugLine::Row &Made = OfPtx.Rows[I];
      while (Next < End && Rows[Next].Address.Address <= Made.Address.Address)
        ++Next;
      StringRef Section = Made.File < OfPtx.Files.size()
                              ? StringRef(OfPtx.Files[Made.File])
                              : "";
      if (Next > First)
        ByPtxLine.try_emplace(uint64_t(LinesBefore.lookup(Section)) + Made.Line,
                              Before + Next - First);
    }
  }
  for (Function &F : Whole.Functions) {
    for (Statement &S : F.Body)
      S.From = ByPtxLine.lookup(S.Line);
    spreadPositions(F.Body);
  }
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
