#include "Format/Images.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace gpubounds {
namespace {

// NVIDIA does not publish these.
struct FatHeader {
  uint32_t Magic;
  uint16_t Version, HeaderBytes;
  uint64_t Bytes;
};
struct PartHeader {
  uint16_t Kind, Version;
  uint32_t HeaderBytes;
  uint64_t PaddedBytes;
  uint32_t PackedBytes, Others[2], Architecture, NameAt, NameBytes;
  uint64_t Flags, Unused, PlainBytes;
};
constexpr uint16_t PtxKind = 1, CubinKind = 2;
constexpr uint64_t IsLz4 = 0x2000, IsZstd = 0x8000, IsSpecific = 0x100000,
                   IsForFamily = 0x200000;

/// As in fatbinary_section.h.
struct Wrapper {
  static constexpr std::string_view Magic = "\xb1\x43\x62\x46";
  uint32_t Start[2];
  const char *Image;
};

template <class T> T readAt(const void *Bytes) {
  T Value;
  std::memcpy(&Value, Bytes, sizeof Value);
  return Value;
}

/// It reads nothing past the end of a shorter text.
bool startsWith(const void *Image, std::string_view Magic) {
  return !std::strncmp(static_cast<const char *>(Image), Magic.data(),
                       Magic.size());
}

std::string_view from(std::string_view Bytes, uint64_t Offset) {
  return Bytes.substr(std::min<uint64_t>(Offset, Bytes.size()));
}

bool holdsPtx(std::string_view Cubin) {
  if (Cubin.size() < sizeof(Elf64_Ehdr))
    return false;
  auto File = readAt<Elf64_Ehdr>(Cubin.data());
  std::string_view Header = from(from(Cubin, File.e_shoff),
                                 uint64_t(File.e_shstrndx) * File.e_shentsize);
  if (Header.size() < sizeof(Elf64_Shdr))
    return false;
  auto Names = readAt<Elf64_Shdr>(Header.data());
  return from(Cubin, Names.sh_offset)
             .substr(0, Names.sh_size)
             .find(PtxSection) != std::string_view::npos;
}

uint64_t sizeOfCubin(const char *Start) {
  auto File = readAt<Elf64_Ehdr>(Start);
  uint64_t End =
      std::max(File.e_shoff + uint64_t(File.e_shnum) * File.e_shentsize,
               File.e_phoff + uint64_t(File.e_phnum) * File.e_phentsize);
  for (uint64_t I = 0; I < File.e_shnum; ++I)
    // NVIDIA's own kinds of section may have a size and no bytes.
    if (auto S =
            readAt<Elf64_Shdr>(Start + File.e_shoff + I * File.e_shentsize);
        S.sh_type != SHT_NOBITS && S.sh_type < SHT_LOPROC)
      End = std::max(End, S.sh_offset + S.sh_size);
  return End;
}

CodePart partOf(const PartHeader &Header, std::string_view Rest) {
  CodePart Part{Rest.substr(0, Header.PaddedBytes), Header.Kind == CubinKind,
                Header.Flags & IsLz4    ? CodePart::Lz4
                : Header.Flags & IsZstd ? CodePart::Zstd
                                        : CodePart::Plain,
                Header.PlainBytes, Header.Architecture};
  Part.Suffix = Header.Flags & IsSpecific    ? 'a'
                : Header.Flags & IsForFamily ? 'f'
                                             : 0;
  if (Part.Packed)
    Part.Bytes = Part.Bytes.substr(0, Header.PackedBytes);
  // fatbinary names the source only if there are lines.
  if (Part.IsCubin)
    Part.MayHavePtx = Part.Packed ? Header.NameBytes : holdsPtx(Part.Bytes);
  return Part;
}

/// The driver prefers what is more specific.
bool isLessSpecific(const CodePart &A, const CodePart &B) {
  return std::pair(A.Suffix != 0, -A.Suffix) <
         std::pair(B.Suffix != 0, -B.Suffix);
}

} // namespace

bool isCudartWrapper(const void *Image) {
  return startsWith(Image, Wrapper::Magic);
}

std::string_view extentOf(const void *Image) {
  const char *Start = isCudartWrapper(Image) ? readAt<Wrapper>(Image).Image
                                             : static_cast<const char *>(Image);
  if (startsWith(Start, FatBinaryMagic)) {
    auto Header = readAt<FatHeader>(Start);
    return {Start, Header.HeaderBytes + Header.Bytes};
  }
  if (startsWith(Start, ELFMAG))
    return {Start, Start[EI_CLASS] == ELFCLASS64 ? sizeOfCubin(Start) : 0};
  return Start;
}

std::vector<CodePart> partsOf(std::string_view Image) {
  if (Image.substr(0, FatBinaryMagic.size()) != FatBinaryMagic) {
    CodePart Only{Image, Image.substr(0, SELFMAG) == ELFMAG};
    Only.MayHavePtx = Only.IsCubin
                          ? holdsPtx(Image)
                          : Image.find(".version") != std::string_view::npos;
    return {Only};
  }
  std::vector<CodePart> Parts;
  if (Image.size() < sizeof(FatHeader))
    return Parts;
  auto File = readAt<FatHeader>(Image.data());
  for (Image = from(Image, File.HeaderBytes).substr(0, File.Bytes);
       Image.size() >= sizeof(PartHeader);) {
    auto Header = readAt<PartHeader>(Image.data());
    if (Header.HeaderBytes < sizeof Header)
      break;
    Image = from(Image, Header.HeaderBytes);
    if (Header.Kind == PtxKind || Header.Kind == CubinKind)
      Parts.push_back(partOf(Header, Image));
    Image = from(Image, Header.PaddedBytes);
  }
  return Parts;
}

size_t sizeOfFatBinary(std::string_view Bytes) {
  if (Bytes.size() < sizeof(FatHeader) ||
      Bytes.substr(0, FatBinaryMagic.size()) != FatBinaryMagic)
    return 0;
  auto File = readAt<FatHeader>(Bytes.data());
  std::string_view Rest = from(Bytes, File.HeaderBytes).substr(0, File.Bytes);
  if (File.HeaderBytes < sizeof File || File.HeaderBytes > Bytes.size() ||
      Rest.size() != File.Bytes)
    return 0;
  while (Rest.size() >= sizeof(PartHeader)) {
    auto Header = readAt<PartHeader>(Rest.data());
    if (Header.HeaderBytes < sizeof Header ||
        Header.HeaderBytes > Rest.size() ||
        Header.PaddedBytes > Rest.size() - Header.HeaderBytes)
      return 0;
    Rest.remove_prefix(Header.HeaderBytes + Header.PaddedBytes);
  }
  return Rest.empty() ? File.HeaderBytes + File.Bytes : 0;
}

std::optional<CodePart> sourceAmong(const std::vector<CodePart> &Parts,
                                    CodeVersions Running) {
  auto Best = [&](auto Suits) {
    std::optional<CodePart> Found;
    for (const CodePart &Part : Parts)
      if (Suits(Part) && (!Found || isLessSpecific(*Found, Part)))
        Found = Part;
    return Found;
  };
  std::optional<CodePart> Cubin = Best([&](const CodePart &Part) {
    return Part.IsCubin &&
           (!Part.Architecture || Part.Architecture == Running.Binary);
  });
  std::optional<CodePart> Ptx = Best([&](const CodePart &Part) {
    return !Part.IsCubin &&
           (!Part.Architecture ||
            (Part.Architecture == Running.Ptx &&
             (Cubin ? Part.Suffix == Cubin->Suffix
                    : Part.Suffix != 'a' || Running.Ptx == Running.Binary)));
  });
  // A cubin's own text has lost its positions.
  std::optional<CodePart> Chosen = Ptx ? Ptx : Cubin;
  return Chosen && Chosen->MayHavePtx ? Chosen : std::nullopt;
}

std::string digestOf(std::string_view Bytes) {
  // If another C++ library hashes otherwise, that only misses the cache.
  return std::to_string(Bytes.size()) + ":" +
         std::to_string(std::hash<std::string_view>()(Bytes));
}

} // namespace gpubounds
