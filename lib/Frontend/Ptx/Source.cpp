#include "Frontend/Ptx/Source.h"
#include "Format/FatBinary.h"
#include "Frontend/Ptx/Cubin.h"

using namespace llvm;

namespace gpubounds {

StringRef withoutByteOrderMark(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  return Text;
}

Expected<std::unique_ptr<PtxSource>> PtxSource::read(const CodePart &Part) {
  auto Source = std::make_unique<PtxSource>();
  std::string Plain = expand(Part);
  if (Plain.empty() && Part.Packed)
    return createStringError("its code cannot be decompressed");
  bool IsCubin = StringRef(Plain).starts_with("\177ELF");
  // In a fat binary, zeros follow the text.
  if (!IsCubin)
    Source->Text = withoutByteOrderMark(Plain).rtrim('\0');
  else if (Error Failure = ptx::textInCubin(Plain).moveInto(Source->Text))
    return Failure;
  if (Error Failure = ptx::parse(Source->Text).moveInto(Source->Whole))
    return Failure;
  if (IsCubin)
    ptx::addSourcePositions(Source->Whole, Plain);
  return Source;
}

void PtxSource::locateAll() {
  unsigned Own = 0;
  while (Whole.Files.contains(Own))
    ++Own;
  for (ptx::Function &F : Whole.Functions)
    for (ptx::Statement &S : F.Body)
      if (const ptx::SourcePosition &At = Whole.Positions[S.From];
          !At.Line || !Whole.Files.contains(At.File)) {
        S.From = Whole.Positions.size();
        Whole.Positions.push_back({Own, S.Line});
      }
  Whole.Files[Own] = PtxFileName;
}

} // namespace gpubounds
