#include "Tools/Ptx/Objects.h"
#include "Format/Companion.h"
#include "Format/FatBinary.h"
#include "Frontend/Ptx/Cubin.h"
#include "Frontend/Ptx/Source.h"
#include "Plugin/Pass.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace llvm::object;

namespace gpubounds {

/// For the machine code in one fat binary. What cannot be lifted is said when
/// it is launched, and PTX alone is lifted then, for the GPU at hand.
static void addCompanions(const std::vector<CodePart> &Parts,
                          const Installation &Tools, std::string &List) {
  constexpr uint64_t CacheBytes = uint64_t(256) << 20;
  DiskCache Cache("", "kernels", CacheBytes);
  for (const CodePart &Cubin : Parts) {
    auto Source = Cubin.IsCubin ? expectedToStdOptional(PtxSource::read(Cubin))
                                : std::nullopt;
    CodeVersions Running{Cubin.Architecture};
    if (!Source ||
        (*Source)->Whole.Target.substr(3).consumeInteger(10, Running.Ptx))
      continue;
    std::optional<CodePart> Code = sourceAmong(Parts, Running);
    if (!Code)
      continue;
    std::string Plain = expand(Cubin);
    CompanionRequest Request{*Code, digestOf(Code->Bytes), "", Running.Binary};
    for (const ptx::Function &F : (*Source)->Whole.Functions) {
      if (!F.IsKernel || !F.HasBody)
        continue;
      Request.Kernel = F.Name;
      Request.Registers = ptx::registersInCubin(Plain, F.Name);
      if (CompanionReply Reply = askFor(Request, Tools.lifter(), Cache);
          Reply.IsLasting)
        addToList(List, Request, Reply);
    }
  }
}

static Error emit(Module &M, TargetMachine &Machine, StringRef Path) {
  SmallString<0> Bytes;
  raw_svector_ostream Stream(Bytes);
  {
    legacy::PassManager Passes;
    Machine.addPassesToEmitFile(Passes, Stream, nullptr,
                                CodeGenFileType::ObjectFile);
    Passes.run(M);
  }
  return writeToOutput(Path, [&](raw_ostream &Out) {
    Out << Bytes;
    return Error::success();
  });
}

static Error runBinutil(std::vector<std::string> Command) {
  if (ErrorOr<std::string> Found = sys::findProgramByName(Command[0]))
    Command[0] = *Found;
  std::string Said;
  return execute(Command, &Said)
             ? createStringError(StringRef(Said).split('\n').first)
             : Error::success();
}

Error addChecksToObject(StringRef Path, const Installation &Tools) {
  Expected<OwningBinary<ObjectFile>> Opened =
      ObjectFile::createObjectFile(Path);
  if (!Opened)
    return Opened.takeError();
  const ObjectFile &Object = *Opened->getBinary();
  Triple Host(sys::getProcessTriple());
  if (Object.getArch() != Host.getArch())
    return createStringError("it is for another machine");
  SmallVector<StringRef> Used;
  for (SymbolRef Symbol : Object.symbols()) {
    StringRef Name = expectedToStdOptional(Symbol.getName()).value_or("");
    if (Name == "__gnu_lto_slim")
      return createStringError("-flto leaves it no machine code");
    if (expectedToStdOptional(Symbol.getFlags()).value_or(0) &
        SymbolRef::SF_Undefined)
      Used.push_back(Name);
  }
  std::string Companions;
  for (SectionRef Section : Object.sections())
    if (expectedToStdOptional(Section.getName()) == ".nv_fatbin")
      for (const std::vector<CodePart> &Parts : fatBinariesIn(
               expectedToStdOptional(Section.getContents()).value_or("")))
        addCompanions(Parts, Tools, Companions);

  LLVMContext Context;
  Module Shim("gpubounds", Context);
  std::string Unused;
  TargetOptions Options;
  Options.UseInitArray = true;
  std::unique_ptr<TargetMachine> Machine(
      TargetRegistry::lookupTarget(Host, Unused)
          ->createTargetMachine(Host, "", "", Options, Reloc::PIC_));
  Shim.setTargetTriple(Host), Shim.setDataLayout(Machine->createDataLayout());
  Shim.setPICLevel(PICLevel::BigPIC), Shim.setUwtable(UWTableKind::Default);
  std::string Prefix =
      "__gpubounds_" + utohexstr(xxh3_64bits(Object.getData())) + "_";
  Expected<std::vector<std::string>> Replaced =
      makeStandIns(Shim, Used, Prefix, Companions, Tools.runtime());
  if (!Replaced || Replaced->empty())
    return Replaced.takeError();

  // Beside the object, so that a rename can replace it.
  std::string Own = (Path + ".shim").str(), Renamed = (Path + ".renamed").str(),
              Whole = (Path + ".whole").str();
  FileRemover Drafts[] = {FileRemover(Own), FileRemover(Renamed),
                          FileRemover(Whole)};
  std::vector<std::string> Rename{"objcopy", Path.str(), Renamed};
  for (const std::string &Symbol : *Replaced)
    Rename.push_back(formatv("--redefine-sym={0}={1}{0}", Symbol, Prefix));
  if (Error Failure = joinErrors(emit(Shim, *Machine, Own), runBinutil(Rename)))
    return Failure;
  if (Error Failure = runBinutil({"ld", "-r", Renamed, Own, "-o", Whole}))
    return Failure;
  return errorCodeToError(sys::fs::rename(Whole, Path));
}

} // namespace gpubounds
