#include "Format/FatBinary.h"
#include "Format/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Error.h"

#include <lz4.h>

using namespace llvm;

namespace gpubounds {

std::string expand(const CodePart &Part) {
  if (!Part.Packed)
    return std::string(Part.Bytes);
  // Neither format can do better, so a larger size is damage.
  constexpr uint64_t BestRatio = 1 << 15;
  if (Part.PlainBytes >
      std::min<uint64_t>(INT32_MAX, BestRatio * Part.Bytes.size()))
    return "";
  std::string Plain(Part.PlainBytes, '\0');
  size_t Size = Plain.size();
  if (Part.Packed == CodePart::Lz4)
    Size = std::max(0, LZ4_decompress_safe(Part.Bytes.data(), Plain.data(),
                                           Part.Bytes.size(), Size));
  else if (!compression::zstd::isAvailable() ||
           errorToBool(compression::zstd::decompress(
               arrayRefFromStringRef(Part.Bytes),
               reinterpret_cast<uint8_t *>(Plain.data()), Size)))
    Size = 0;
  Plain.resize(Size);
  return Plain;
}

std::vector<std::vector<CodePart>> fatBinariesIn(StringRef Bytes) {
  std::vector<std::vector<CodePart>> All;
  for (; !(Bytes = Bytes.substr(Bytes.find(FatBinaryMagic))).empty();
       Bytes = Bytes.drop_front(FatBinaryMagic.size()))
    All.push_back(partsOf(Bytes));
  return All;
}

std::vector<std::string> descriptorsIn(StringRef Bytes) {
  std::vector<std::string> All;
  auto Search = [&](StringRef Plain) {
    for (std::string_view Found : findDescriptors(Plain))
      if (!is_contained(All, Found))
        All.emplace_back(Found);
  };
  Search(Bytes);
  for (const std::vector<CodePart> &Parts : fatBinariesIn(Bytes))
    for (const CodePart &Part : Parts)
      if (Part.Packed)
        Search(expand(Part));
  return All;
}

} // namespace gpubounds
