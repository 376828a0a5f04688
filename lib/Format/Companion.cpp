#include "Format/Companion.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace gpubounds {

template <class T> static T readAt(const char *Bytes) {
  T Value;
  std::memcpy(&Value, Bytes, sizeof Value);
  return Value;
}

std::string_view cubinWithPtx(const void *Image) {
  const auto *Start = static_cast<const char *>(Image);
  if (std::strncmp(Start, ELFMAG, SELFMAG) != 0 ||
      Start[EI_CLASS] != ELFCLASS64)
    return {};
  auto File = readAt<Elf64_Ehdr>(Start);
  auto Section = [&](uint64_t Index) {
    return readAt<Elf64_Shdr>(Start + File.e_shoff + Index * File.e_shentsize);
  };
  if (File.e_shstrndx >= File.e_shnum)
    return {};
  Elf64_Shdr Names = Section(File.e_shstrndx);
  uint64_t End =
      std::max(File.e_shoff + uint64_t(File.e_shnum) * File.e_shentsize,
               File.e_phoff + uint64_t(File.e_phnum) * File.e_phentsize);
  bool HasPtx = false;
  for (uint64_t I = 0; I < File.e_shnum; ++I) {
    Elf64_Shdr S = Section(I);
    // NVIDIA's own kinds of section may have a size and no bytes.
    if (S.sh_type != SHT_NOBITS && S.sh_type < SHT_LOPROC)
      End = std::max(End, S.sh_offset + S.sh_size);
    HasPtx |= S.sh_name < Names.sh_size &&
              !std::strcmp(Start + Names.sh_offset + S.sh_name, PtxSection);
  }
  return {Start, HasPtx ? End : 0};
}

static uint64_t numberIn(const std::string &Text) {
  return std::strtoull(Text.c_str(), nullptr, 10);
}

std::string encode(const CompanionRequest &R) {
  return pack({{R.Cubin, R.Kernel, R.Architecture, std::to_string(R.Budget)}});
}

std::string encode(const CompanionReply &R) {
  return pack({{R.Cubin, std::to_string(R.AddressesAt), R.Problem,
                R.IsLasting ? "lasting" : ""},
               R.Variables});
}

std::optional<CompanionRequest>
decodeCompanionRequest(const std::string &Text) {
  std::vector<Texts> L = unpack(Text).value_or(std::vector<Texts>());
  if (L.size() != 1 || L[0].size() != 4)
    return std::nullopt;
  return CompanionRequest{L[0][0], L[0][1], L[0][2],
                          unsigned(numberIn(L[0][3]))};
}

std::optional<CompanionReply> decodeCompanionReply(const std::string &Text) {
  std::vector<Texts> L = unpack(Text).value_or(std::vector<Texts>());
  if (L.size() != 2 || L[0].size() != 4)
    return std::nullopt;
  CompanionReply R{L[0][0], L[1], numberIn(L[0][1]), L[0][2], !L[0][3].empty()};
  if (R.AddressesAt > R.Cubin.size() ||
      R.Variables.size() * sizeof(uint64_t) > R.Cubin.size() - R.AddressesAt)
    return std::nullopt;
  return R;
}

} // namespace gpubounds
