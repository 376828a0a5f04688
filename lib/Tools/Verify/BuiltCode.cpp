#include "Tools/Verify/BuiltCode.h"
#include "Format/Descriptor.h"
#include "Format/FatBinary.h"
#include "Frontend/Ptx/Cubin.h"
#include "Ptx/Lexer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace llvm::object;

namespace gpubounds {
namespace {

enum class Form : uint8_t { Other, Ptx, FatBinary, Elf, Archive };

Form formOf(StringRef Bytes) {
  if (Bytes.starts_with(FatBinaryMagic))
    return Form::FatBinary;
  if (Bytes.starts_with(ELF::ElfMagic))
    return Form::Elf;
  if (identify_magic(Bytes) == file_magic::archive)
    return Form::Archive;
  return ptx::Lexer(withoutByteOrderMark(Bytes)).peek() == ".version"
             ? Form::Ptx
             : Form::Other;
}

std::string nameOf(const CodePart &Part) {
  return "sm_" + utostr(Part.Architecture);
}

class CodeFinder {
public:
  CodeFinder(BuiltFile &Into, unsigned Wanted, bool IsRequired)
      : Into(Into), Wanted(Wanted), IsRequired(IsRequired) {}

  Error addFile(StringRef Bytes);

private:
  Error addArchive(StringRef Bytes);
  Error addElf(StringRef Bytes);
  Error addFatBinaries(StringRef Bytes);
  Error addFatBinary(const std::vector<CodePart> &Parts);
  /// \p Run are the parts that name its kernels.
  Error addModule(ArrayRef<CodePart> Run, std::optional<CodePart> WithPtx,
                  const Twine &Problem);

  BuiltFile &Into;
  unsigned Wanted;
  bool IsRequired;
};

Error CodeFinder::addModule(ArrayRef<CodePart> Run,
                            std::optional<CodePart> WithPtx,
                            const Twine &Problem) {
  BuiltModule Module;
  Module.Problem = Problem.str();
  if (WithPtx) {
    if (Error Failure = PtxSource::read(*WithPtx).moveInto(Module.Source))
      return Failure;
    Module.Code = expand(*WithPtx);
    for (const ptx::Function &F : Module.Source->Whole.Functions)
      if (F.IsKernel && F.HasBody)
        Module.Kernels.push_back(F.Name.str());
  }
  // Machine code with no PTX must not go unnoticed.
  std::set<std::string> Seen(Module.Kernels.begin(), Module.Kernels.end());
  for (const CodePart &Part : Run) {
    if (!Part.IsCubin)
      continue;
    Expected<std::vector<std::string>> More = ptx::kernelsInCubin(expand(Part));
    if (!More)
      return More.takeError();
    copy_if(*More, std::back_inserter(Module.Kernels),
            [&](const std::string &Name) { return Seen.insert(Name).second; });
  }
  erase_if(Module.Kernels, isAddedKernel);
  if (!Module.Kernels.empty())
    Into.Modules.push_back(std::move(Module));
  return Error::success();
}

Error CodeFinder::addFatBinary(const std::vector<CodePart> &Parts) {
  if (Parts.empty())
    return createStringError("a fat binary in it has neither PTX nor a cubin; "
                             "build it without -dlto");
  auto Distance = [&](const CodePart &Part) {
    return std::pair(Part.Architecture > Wanted,
                     AbsoluteDifference(Part.Architecture, Wanted));
  };
  const CodePart &Nearest = *min_element(
      Parts, [&](auto &A, auto &B) { return Distance(A) < Distance(B); });
  unsigned Chosen = Nearest.Architecture;
  std::vector<CodePart> Run;
  std::string Problem = "its code for " + nameOf(Nearest) +
                        " holds no PTX; build it with -lineinfo";
  for (const CodePart &Part : Parts)
    if (Part.Architecture == Chosen)
      Run.push_back(Part);
    else if (!Part.IsCubin)
      Problem += ", or take other code with --arch " + nameOf(Part);

  size_t Before = Into.Modules.size();
  if (Error Failure =
          addModule(Run, sourceAmong(Parts, {Chosen, Chosen}), Problem))
    return Failure;
  // nvcc links in a module with no kernels, for an architecture of its choice.
  if (Into.Modules.size() == Before)
    return Error::success();
  if (Chosen > Wanted && IsRequired)
    return createStringError("it has no code for sm_" + Twine(Wanted) +
                             "; its oldest is for " + nameOf(Nearest));
  for (const CodePart &Part : Parts)
    if (Part.Architecture != Chosen &&
        !is_contained(Into.PassedOver, nameOf(Part)))
      Into.PassedOver.push_back(nameOf(Part));
  return Error::success();
}

Error CodeFinder::addFatBinaries(StringRef Bytes) {
  // The linker puts zeros between them.
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    size_t Size = sizeOfFatBinary(Bytes);
    if (!Size)
      return createStringError("a fat binary in it is damaged or cut short");
    if (Error Failure = addFatBinary(partsOf(Bytes.take_front(Size))))
      return Failure;
    Bytes = Bytes.drop_front(Size);
  }
  return Error::success();
}

Error CodeFinder::addElf(StringRef Bytes) {
  // An archive's members are not aligned.
  std::unique_ptr<MemoryBuffer> Aligned = MemoryBuffer::getMemBufferCopy(Bytes);
  Expected<ELF64LEObjectFile> File = ELF64LEObjectFile::create(*Aligned);
  if (!File)
    return createStringError("it is damaged or cut short: " +
                             toString(File.takeError()));
  if (File->getELFFile().getHeader().e_machine == ELF::EM_CUDA) {
    std::vector<CodePart> Parts = partsOf(Bytes);
    return addModule(Parts, sourceAmong(Parts, {}),
                     "its cubin holds no PTX; build it with -lineinfo");
  }
  for (SectionRef Section : File->sections()) {
    Expected<StringRef> Name = Section.getName();
    if (!Name)
      return Name.takeError();
    // Once it is linked, relocatable code is no longer what runs.
    if (*Name != ".nv_fatbin" &&
        (*Name != "__nv_relfatbin" || !File->isRelocatableObject()))
      continue;
    Expected<StringRef> Contents = Section.getContents();
    if (Error Failure =
            Contents ? addFatBinaries(*Contents) : Contents.takeError())
      return Failure;
  }
  return Error::success();
}

Error CodeFinder::addArchive(StringRef Bytes) {
  Expected<std::unique_ptr<Archive>> Opened =
      Archive::create({Bytes, Into.Path});
  if (!Opened)
    return Opened.takeError();
  Error Unread = Error::success();
  for (const Archive::Child &Member : (*Opened)->children(Unread)) {
    Expected<StringRef> Contents = Member.getBuffer();
    if (Error Failure = Contents ? addElf(*Contents) : Contents.takeError())
      return joinErrors(std::move(Failure), std::move(Unread));
  }
  return Unread;
}

Error CodeFinder::addFile(StringRef Bytes) {
  switch (formOf(Bytes)) {
  case Form::Ptx:
    Into.IsText = true;
    return addModule({}, CodePart{Bytes}, "");
  case Form::FatBinary:
    return addFatBinaries(Bytes);
  case Form::Elf:
    return addElf(Bytes);
  case Form::Archive:
    return addArchive(Bytes);
  case Form::Other:
    break;
  }
  return createStringError("it is neither PTX, which starts with .version, nor "
                           "a fat binary, an ELF file or an archive");
}

} // namespace

bool isBuiltCode(StringRef Path) {
  // Reading a pipe would leave clang nothing.
  if (sys::fs::is_regular_file(Path))
    if (auto File = MemoryBuffer::getFile(Path);
        File && formOf((*File)->getBuffer()) != Form::Other)
      return true;
  return is_contained({".ptx", ".cubin", ".fatbin", ".o", ".a", ".so"},
                      sys::path::extension(Path).lower());
}

Expected<BuiltFile> readBuiltCode(StringRef Path, StringRef Architecture,
                                  bool IsRequired) {
  unsigned Wanted = 0;
  if (StringRef Number = Architecture.rtrim("af");
      !Number.consume_front("sm_") || Number.getAsInteger(10, Wanted))
    return createStringError("--arch is '" + Architecture +
                             "', but must be like sm_90");
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  BuiltFile Found{Path.str()};
  if (Error Failure =
          CodeFinder(Found, Wanted, IsRequired).addFile((*File)->getBuffer()))
    return createStringError(Path + ": " + toString(std::move(Failure)));
  return Found;
}

} // namespace gpubounds
