// What the driver loads: PTX text, cubins, and fat binaries of both. This reads
// only their headers, as it runs in the program.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpubounds {

/// A cubin built with -lineinfo has its PTX in sections whose names start so.
constexpr std::string_view PtxSection = ".nv_debug_ptx_txt";
constexpr std::string_view FatBinaryMagic = "\x50\xed\x55\xba";

/// A file's code for one architecture.
struct CodePart {
  enum Packing : uint8_t { Plain, Lz4, Zstd };

  std::string_view Bytes;
  bool IsCubin = false;
  Packing Packed = Plain;
  uint64_t PlainBytes = 0;
  unsigned Architecture = 0; ///< 90 for sm_90, or 0 outside a fat binary.
  char Suffix = 0;           ///< 'a' for sm_90a.
  bool MayHavePtx = true;
};

/// The bytes of an image that the driver has accepted, or of the one that
/// cudart's wrapper leads to.
std::string_view extentOf(const void *Image);
/// Whether \p Image is such a wrapper, which stays until its code is unloaded.
bool isCudartWrapper(const void *Image);

/// \p Image may be damaged. It is its own only part unless it is a fat binary.
std::vector<CodePart> partsOf(std::string_view Image);

/// The length of the fat binary that starts \p Bytes, or 0 unless its parts
/// fill it exactly.
size_t sizeOfFatBinary(std::string_view Bytes);

/// The architectures that the driver gives for a function: that of its machine
/// code, and that of the PTX it was made from.
struct CodeVersions {
  unsigned Binary = 0, Ptx = 0;
};

/// The part that has the PTX from which that code was made. PTX for another
/// architecture may be of another kernel, so it will not do.
std::optional<CodePart> sourceAmong(const std::vector<CodePart> &Parts,
                                    CodeVersions Running);

/// Stands for \p Bytes in a cache.
std::string digestOf(std::string_view Bytes);

} // namespace gpubounds
