#include "Format/FatBinary.h"
#include "Format/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Error.h"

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
constexpr uint64_t IsLz4 = 0x2000, IsZstd = 0x8000, MostPlainBytes = 1u << 31;

/// LLVM has no LZ4. It stops at what is malformed.
void expandLz4(ArrayRef<uint8_t> In, SmallVectorImpl<uint8_t> &Out,
               size_t Most) {
  auto Length = [&](size_t Start) {
    for (uint8_t More = Start == 15 ? 255 : 0; More == 255 && !In.empty();)
      Start += More = In.consume_front();
    return Start;
  };
  while (!In.empty()) {
    uint8_t Token = In.consume_front();
    size_t Literals = Length(Token >> 4);
    append_range(Out, In.take_front(Literals));
    if (In.size() < Literals + 2)
      return;
    size_t Back = endian::read16le(&In[Literals]);
    In = In.drop_front(Literals + 2);
    size_t Copied = Length(Token & 15) + 4;
    if (!Back || Back > Out.size() || Out.size() + Copied > Most)
      return;
    while (Copied--)
      Out.push_back(Out[Out.size() - Back]);
  }
}

SmallVector<uint8_t, 0> expand(const ImageHeader &Header, StringRef Payload) {
  SmallVector<uint8_t, 0> Plain;
  ArrayRef<uint8_t> Packed =
      arrayRefFromStringRef(Payload.take_front(Header.CompressedBytes));
  // Neither format can do better, so a larger size is damage.
  constexpr uint64_t BestRatio = 1 << 15;
  if (Header.PlainBytes > std::min(MostPlainBytes, BestRatio * Packed.size()))
    return Plain;
  if (Header.Flags & IsLz4)
    expandLz4(Packed, Plain, Header.PlainBytes);
  else if (Header.Flags & IsZstd && compression::zstd::isAvailable() &&
           errorToBool(
               compression::zstd::decompress(Packed, Plain, Header.PlainBytes)))
    Plain.clear();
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
