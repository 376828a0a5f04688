#include "Runtime/Report/CoreDump.h"

#include <elf.h>
#include <vector>

namespace gpubounds {
namespace {

enum SectionType : uint32_t {
  LoadedCubin = SHT_LOUSER + 7,
  Processors = SHT_LOUSER + 11,
  Grids = SHT_LOUSER + 12,
  Blocks = SHT_LOUSER + 13,
  Warps = SHT_LOUSER + 14,
  Lanes = SHT_LOUSER + 15,
  Parameters = SHT_LOUSER + 18,
};

// An entry gains members at its end. These are the first of each.
struct ProcessorEntry {
  uint32_t Id, Padding, Exception, HasErrorPc;
  uint64_t ErrorPc;
};
struct GridEntry {
  uint64_t Id, Context, Function, Entry, Module, Parent, ParamsOffset;
  uint32_t Type, Origin, Status, NumRegisters;
  Dim3 Grid, Block;
};
struct BlockEntry {
  uint64_t GridId;
  Dim3 Index;
};
struct WarpEntry {
  uint64_t ErrorPc;
  uint32_t Id, ValidLanes, ActiveLanes, IsBroken, HasErrorPc;
};
struct LaneEntry {
  uint64_t Pc, Offset;
  uint32_t Lane;
  Dim3 Thread;
  uint32_t Exception;
};

constexpr uint32_t AssertException = 12;
/// In a symbol's st_other.
constexpr uint8_t IsKernel = 0x10;

/// What \p Bytes lacks is 0.
template <class T> T readAt(std::string_view Bytes, uint64_t Offset = 0) {
  T Value{};
  if (Offset < Bytes.size())
    Bytes.copy(reinterpret_cast<char *>(&Value), sizeof Value, Offset);
  return Value;
}

class ElfFile {
public:
  explicit ElfFile(std::string_view Bytes)
      : Bytes(Bytes), Header(readAt<Elf64_Ehdr>(Bytes)) {
    if (std::optional<uint64_t> Size = sizeOfDump(Bytes);
        Size && *Size <= Bytes.size())
      NumSections = (*Size - Header.e_shoff) / sizeof(Elf64_Shdr);
  }

  Elf64_Shdr section(uint64_t Index) const {
    return Index < NumSections
               ? readAt<Elf64_Shdr>(Bytes,
                                    Header.e_shoff + Index * sizeof(Elf64_Shdr))
               : Elf64_Shdr{};
  }
  std::string_view content(const Elf64_Shdr &S) const {
    return S.sh_offset <= Bytes.size() ? Bytes.substr(S.sh_offset, S.sh_size)
                                       : std::string_view();
  }
  uint64_t numEntries(const Elf64_Shdr &S) const {
    return S.sh_entsize ? content(S).size() / S.sh_entsize : 0;
  }
  template <class T> T entry(const Elf64_Shdr &S, uint64_t Index) const {
    return Index < numEntries(S) ? readAt<T>(content(S).substr(
                                       Index * S.sh_entsize, S.sh_entsize))
                                 : T{};
  }
  /// Calls \p Visit with each entry of each such table, until it gives true.
  template <class T, class Function>
  bool any(uint32_t Type, Function Visit) const {
    // Sections that overlap would take quadratic time.
    uint64_t Left = Bytes.size();
    for (uint64_t I = 0; I < NumSections; ++I)
      if (Elf64_Shdr S = section(I); S.sh_type == Type)
        for (uint64_t N = 0; N < numEntries(S) && Left; ++N, --Left)
          if (Visit(entry<T>(S, N), I, N))
            return true;
    return false;
  }

  uint64_t NumSections = 0;

private:
  std::string_view Bytes;
  Elf64_Ehdr Header;
};

struct KernelAt {
  std::string Symbol;
  uint64_t Start = 0;
};

KernelAt kernelAt(const ElfFile &Dump, uint64_t Pc, uint64_t MostBytes) {
  KernelAt Found;
  for (uint64_t I = 0; I < Dump.NumSections && Found.Symbol.empty(); ++I) {
    Elf64_Shdr Own = Dump.section(I);
    if (Own.sh_type != LoadedCubin || Own.sh_size > MostBytes)
      continue;
    MostBytes -= Own.sh_size;
    ElfFile Cubin(Dump.content(Own));
    Cubin.any<Elf64_Sym>(SHT_SYMTAB, [&](Elf64_Sym S, uint64_t In, uint64_t) {
      if (!(S.st_other & IsKernel) || Pc - S.st_value >= S.st_size)
        return false;
      std::string_view Names =
          Cubin.content(Cubin.section(Cubin.section(In).sh_link));
      Names.remove_prefix(std::min<size_t>(S.st_name, Names.size()));
      Found = {std::string(Names.substr(0, Names.find('\0'))), S.st_value};
      return true;
    });
  }
  return Found;
}

} // namespace

std::optional<uint64_t> sizeOfDump(std::string_view Start) {
  auto Header = readAt<Elf64_Ehdr>(Start);
  if (Start.size() < sizeof Header ||
      std::memcmp(Header.e_ident, ELFMAG, SELFMAG) != 0 ||
      Header.e_shentsize != sizeof(Elf64_Shdr) ||
      Header.e_shoff > Start.size() - sizeof(Elf64_Shdr))
    return std::nullopt;
  // The first section holds a count that is too large for the header.
  uint64_t Count = Header.e_shnum
                       ? Header.e_shnum
                       : readAt<Elf64_Shdr>(Start, Header.e_shoff).sh_size;
  return Header.e_shoff + uint32_t(Count) * sizeof(Elf64_Shdr);
}

std::optional<DumpedFault> readDump(std::string_view Bytes) {
  ElfFile Dump(Bytes);
  DumpedFault Fault;
  uint32_t Exception = 0, Device = 0;
  std::optional<uint64_t> Pc, GridId;
  auto TakeWarp = [&](bool WantsTrap) {
    return Dump.any<LaneEntry>(Lanes, [&](LaneEntry L, uint64_t In, uint64_t) {
      if (!WantsTrap && !L.Exception)
        return false;
      Elf64_Shdr OfWarp = Dump.section(In),
                 OfBlock = Dump.section(OfWarp.sh_link),
                 OfProcessor = Dump.section(OfBlock.sh_link);
      auto W = Dump.entry<WarpEntry>(OfBlock, OfWarp.sh_info);
      auto B = Dump.entry<BlockEntry>(OfProcessor, OfBlock.sh_info);
      if (OfBlock.sh_type != Warps || OfProcessor.sh_type != Blocks ||
          (WantsTrap && !W.IsBroken))
        return false;
      Exception = L.Exception, GridId = B.GridId;
      Device = Dump.section(OfProcessor.sh_link).sh_info;
      Pc = W.HasErrorPc ? W.ErrorPc : L.Pc;
      Fault.By = {B.Index, Dump.entry<LaneEntry>(OfWarp, 0).Thread};
      return true;
    });
  };
  auto TakeProcessor = [&](ProcessorEntry P, uint64_t In, uint64_t) {
    Exception = P.Exception, Device = Dump.section(In).sh_info;
    Pc = P.HasErrorPc ? std::optional(P.ErrorPc) : std::nullopt;
    return Exception != 0;
  };
  if (!TakeWarp(false) &&
      !Dump.any<ProcessorEntry>(Processors, TakeProcessor) && !TakeWarp(true))
    return std::nullopt;
  Fault.Cause = Exception == AssertException ? DumpedFault::Assertion
                : Exception                  ? DumpedFault::Exception
                                             : DumpedFault::Trap;

  // With no warp, it is the one grid that has the instruction, or the only one.
  KernelAt Own = Pc ? kernelAt(Dump, *Pc, Bytes.size()) : KernelAt();
  GridEntry Grid{};
  uint64_t NumFound = 0, Table = 0, Index = 0;
  Dump.any<GridEntry>(Grids, [&](GridEntry G, uint64_t In, uint64_t N) {
    if (Dump.section(In).sh_info == Device &&
        (GridId ? G.Id == *GridId : Own.Symbol.empty() || G.Entry == Own.Start))
      Grid = G, Table = In, Index = N, ++NumFound;
    return false;
  });
  if (NumFound == 1) {
    if (Grid.Entry != Own.Start)
      Own = kernelAt(Dump, Grid.Entry, Bytes.size()), Pc.reset();
    Fault.Launched = {Grid.Grid, Grid.Block};
    for (uint64_t I = 0; I < Dump.NumSections; ++I)
      if (Elf64_Shdr S = Dump.section(I);
          S.sh_type == Parameters && S.sh_link == Table && S.sh_info == Index) {
        Fault.Launched->Arguments = Dump.content(S);
        break;
      }
  }
  Fault.Symbol = Own.Symbol;
  if (Pc && !Own.Symbol.empty())
    Fault.Offset = *Pc - Own.Start;
  return Fault;
}

} // namespace gpubounds
