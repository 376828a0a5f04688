#include "Format/FatBinary.h"
#include "Format/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Error.h"

#include <lz4.h>

using namespace llvm;
using namespace llvm::support;

namespace gpubounds {
namespace {

// NVIDIA does not publish these. A descriptor has a checksum, so a wrong guess
// can only fail to find it.
constexpr StringLiteral Magic = "\x50\xed\x55\xba";
struct FileHeader {
  ulittle32_t Magic;
  ulittle16_t Version, HeaderBytes;
  ulittle64_t Bytes;
};
struct ImageHeader {
  ulittle32_t Kind, HeaderBytes;
  ulittle64_t PaddedBytes;
  ulittle32_t CompressedBytes, Others[5];
  ulittle64_t Flags, Unused, PlainBytes;
};
constexpr uint64_t IsLz4 = 0x2000, IsZstd = 0x8000, MostPlainBytes = INT32_MAX;

SmallVector<uint8_t, 0> expand(const ImageHeader &Header, StringRef Payload) {
  SmallVector<uint8_t, 0> Plain;
  ArrayRef<uint8_t> Packed =
      arrayRefFromStringRef(Payload.take_front(Header.CompressedBytes));
  // Neither format can do better, so a larger size is damage.
  constexpr uint64_t BestRatio = 1 << 15;
  if (Header.PlainBytes > std::min(MostPlainBytes, BestRatio * Packed.size()))
    return Plain;
  if (Header.Flags & IsLz4) {
    Plain.resize_for_overwrite(Header.PlainBytes);
    Plain.truncate(std::max(
        0, LZ4_decompress_safe(reinterpret_cast<const char *>(Packed.data()),
                               reinterpret_cast<char *>(Plain.data()),
                               Packed.size(), Plain.size())));
  } else if (Header.Flags & IsZstd && compression::zstd::isAvailable() &&
             errorToBool(compression::zstd::decompress(Packed, Plain,
                                                       Header.PlainBytes))) {
    Plain.clear();
  }
  return Plain;
}

} // namespace

std::vector<std::string> descriptorsIn(StringRef Bytes) {
  std::vector<std::string> All;
  auto Search = [&](StringRef Plain) {
    for (std::string_view Found : findDescriptors(Plain))
      if (!is_contained(All, Found))
        All.emplace_back(Found);
  };
  Search(Bytes);
  for (; (Bytes = Bytes.substr(Bytes.find(Magic))).size() >= sizeof(FileHeader);
       Bytes = Bytes.drop_front(Magic.size())) {
    const auto &File = *reinterpret_cast<const FileHeader *>(Bytes.data());
    for (StringRef Images = Bytes.substr(File.HeaderBytes, File.Bytes);
         Images.size() >= sizeof(ImageHeader);) {
      const auto &Image = *reinterpret_cast<const ImageHeader *>(Images.data());
      if (Image.HeaderBytes < sizeof Image)
        break;
      Images = Images.substr(Image.HeaderBytes);
      Search(toStringRef(expand(Image, Images)));
      Images = Images.substr(Image.PaddedBytes);
    }
  }
  return All;
}

} // namespace gpubounds
