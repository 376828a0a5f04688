#include "Frontend/Ptx/Source.h"
#include "Format/FatBinary.h"
#include "Frontend/Ptx/Cubin.h"

using namespace llvm;

namespace gpubounds {

Expected<std::unique_ptr<PtxSource>> PtxSource::read(const CodePart &Part) {
  auto Source = std::make_unique<PtxSource>();
  std::string Plain = expand(Part);
  if (Plain.empty() && Part.Packed)
    return createStringError("its code cannot be decompressed");
  bool IsCubin = StringRef(Plain).starts_with("\177ELF");
  // In a fat binary, zeros follow the text.
  if (!IsCubin)
    Source->Text = StringRef(Plain).rtrim('\0');
  else if (Error Failure = ptx::textInCubin(Plain).moveInto(Source->Text))
    return Failure;
  if (Error Failure = ptx::parse(Source->Text).moveInto(Source->Whole))
    return Failure;
  if (IsCubin)
    ptx::addSourcePositions(Source->Whole, Plain);
  return Source;
}

} // namespace gpubounds
