#include "Plugin/Pass.h"
#include "Host/StandIns.h"
#include "Instrument/Backend/Fallback.h"
#include "Instrument/Backend/Fusion.h"
#include "Instrument/Backend/Registers.h"
#include "Instrument/Backend/Tuning.h"
#include "Normalize/Bitcode.h"
#include "Normalize/Rewrites.h"
#include "Normalize/SharedTables.h"
#include "Plugin/BuildLog.h"
#include "Plugin/Options.h"
#include "Plugin/OwnWarnings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;

#define DEBUG_TYPE "gpubounds-solver"
ALWAYS_ENABLED_STATISTIC(NumUnsat, "Queries that have no solution");
ALWAYS_ENABLED_STATISTIC(NumSat, "Queries that have a solution");
ALWAYS_ENABLED_STATISTIC(NumUndecided, "Queries that Z3 gave up on");

namespace gpubounds {

AnalysisKey FrontendAnalysis::Key;

bool isToolkitHeader(StringRef Path) {
  for (StringRef Folder = sys::path::parent_path(Path); !Folder.empty();
       Folder = sys::path::parent_path(Folder))
    if (sys::path::filename(Folder) == "include" &&
        sys::fs::exists(Folder + "/cuda_runtime_api.h"))
      return true;
  return false;
}

namespace {

constexpr const char *PassName = "gpubounds";

/// Not a diagnostic, which -Werror would turn into a failed build.
void warn(const Twine &Text) {
  errs() << "gpubounds: warning: " << Text << "\n";
}

class DiskFrontend : public Frontend {
public:
  DiskFrontend(LLVMContext &Context, std::optional<std::string> Ptxas,
               ArrayRef<std::string> Sources)
      : Context(Context), Ptxas(std::move(Ptxas)), Sources(Sources) {}

  bool isRelocatable() const override { return !Ptxas; }
  std::string ptxas() const override { return Ptxas.value_or(""); }

  bool isSystemHeader(StringRef Path) override {
    return Path.starts_with("/usr/") || Path.contains("/lib/clang/") ||
           isToolkitHeader(Path);
  }

  StringRef line(StringRef Path, unsigned Line) override {
    auto [It, IsNew] = Buffers.try_emplace(Path);
    std::string Ignored;
    // NVRTC puts the working folder before a name.
    for (size_t I = 0; IsNew && !It->second && I < Sources.size(); I += 2)
      if (Path == Sources[I] || Path.ends_with("/" + Sources[I]))
        It->second = Files.AddNewSourceBuffer(
            MemoryBuffer::getMemBuffer(Sources[I + 1]), {});
    if (IsNew && !It->second)
      It->second = Files.AddIncludeFile(Path.str(), {}, Ignored);
    SMLoc Start = It->second
                      ? Files.FindLocForLineAndColumn(It->second, Line, 1)
                      : SMLoc();
    if (!Start.isValid())
      return "";
    const char *End = Files.getMemoryBuffer(It->second)->getBufferEnd();
    return StringRef(Start.getPointer(), End - Start.getPointer())
        .split('\n')
        .first;
  }

  void diagnose(Level Severity, const Location &Where,
                StringRef Text) override {
    if (Severity == Level::Error)
      return Context.emitError(Where.str() + ": " + Text);
    errs() << Where.str()
           << (Severity == Level::Note     ? ": note: "
               : Severity == Level::Remark ? ": remark: "
                                           : ": warning: ")
           << Text << "\n";
  }

private:
  LLVMContext &Context;
  std::optional<std::string> Ptxas;
  ArrayRef<std::string> Sources;
  SourceMgr Files;
  StringMap<unsigned> Buffers;
};

class CompilerDiagnostics : public Diagnostics {
public:
  CompilerDiagnostics(Frontend &Compiler, SourceMap &Sources,
                      LLVMContext &Context, bool FindingsAreErrors)
      : Compiler(Compiler), Sources(Sources), Context(Context),
        FindingsAreErrors(FindingsAreErrors) {}

  void finding(const Location &Where, const Twine &Text,
               ArrayRef<Note> Notes) override {
    Log.addFinding(Where, Text.str(), Notes);
    if (Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(PassName))
      Compiler.diagnose(Frontend::Level::Remark, Where,
                        "gpubounds: violated: a launch in this file faults "
                        "here, and the check stays");
    Compiler.diagnose(FindingsAreErrors ? Frontend::Level::Error
                                        : Frontend::Level::Warning,
                      Where, ("gpubounds: " + Text).str());
    for (const Note &N : Notes)
      Compiler.diagnose(Frontend::Level::Note, N.Where, N.Text);
  }

  bool wantsRemarks() override {
    return Context.getLLVMRemarkStreamer() ||
           Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(PassName);
  }

  void remark(const Instruction &About, Verdict Result,
              const Twine &Text) override {
    Context.diagnose(
        OptimizationRemark(PassName, name(Result),
                           DebugLoc(Sources.userFrame(About)),
                           About.getParent())
        << ("gpubounds: " + Twine(name(Result)) + ": " + Text).str());
  }

  void limitation(const Twine &Text) override { warn(Text); }

  BuildLog Log;

private:
  Frontend &Compiler;
  SourceMap &Sources;
  LLVMContext &Context;
  bool FindingsAreErrors;
};

StringRef architectureOf(const Module &M) {
  for (const Function &F : M)
    if (Attribute Cpu = F.getFnAttribute("target-cpu"); Cpu.isValid())
      return Cpu.getValueAsString();
  return "device";
}

std::shared_ptr<Frontend> frontendOf(Module &M, ModuleAnalysisManager &MAM) {
  return MAM.isPassRegistered<FrontendAnalysis>()
             ? MAM.getResult<FrontendAnalysis>(M).Compiler
             : diskFrontend(M.getContext());
}

} // namespace

std::shared_ptr<Frontend> diskFrontend(LLVMContext &Context,
                                       std::optional<std::string> Ptxas,
                                       ArrayRef<std::string> Sources) {
  return std::make_shared<DiskFrontend>(Context, std::move(Ptxas), Sources);
}

Expected<std::vector<std::string>>
makeStandIns(Module &M, ArrayRef<StringRef> Used, StringRef Prefix,
             StringRef Companions, StringRef RuntimePath) {
  return addStandIns(M, Used, Prefix, Companions, RuntimePath);
}

PreservedAnalyses FinishVariantsPass::run(Module &M,
                                          ModuleAnalysisManager &MAM) {
  showToBackEnd(M);
  if (!M.getTargetTriple().isNVPTX())
    return PreservedAnalyses::all();
  std::shared_ptr<Frontend> Compiler = frontendOf(M, MAM);
  tuneVariants(
      M, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
  verifyAfter("tuning", M);
  fuseLikeOriginals(M, Compiler->fusesUnmarked());
  verifyAfter("fusion", M);
  removeSharedTables(M);
  verifyAfter("removing shared tables", M);
  Options Chosen = Options::fromCommandLine();
  Assembler Tools{Compiler->ptxas(), Chosen.PtxasFlags, OptimisationLevel,
                  Compiler->isRelocatable()};
  finishVariants(M, Tools);
  verifyAfter("finishing variants", M);
  // The verifier makes no machine code.
  if (!ForBuild || !Chosen.Device.DetailsFile.empty())
    return PreservedAnalyses::none();
  std::vector<std::string> Losses = dropUnbuildableCopies(M, Tools);
  for_each(Losses, warn);
  if (!Losses.empty()) {
    GlobalDCEPass().run(M, MAM);
    verifyAfter("dropping copies", M);
  }
  return PreservedAnalyses::none();
}

PreservedAnalyses GpuboundsPass::run(Module &M, ModuleAnalysisManager &MAM) {
  bool IsDevice = M.getTargetTriple().isNVPTX();
  if (!IsDevice && !usesCuda(M))
    return PreservedAnalyses::all();

  std::shared_ptr<Frontend> Compiler = frontendOf(M, MAM);
  Options Chosen = Options::fromCommandLine();
  Chosen.Device.IsRelocatable = Compiler->isRelocatable();
  SourceMap Sources(*Compiler);
  CompilerDiagnostics Out(*Compiler, Sources, M.getContext(),
                          Chosen.FindingsAreErrors);
  if (!Chosen.LogFolder.empty())
    Chosen.Device.Observer = [&](auto &...Found) {
      Out.Log.addKernel(Found...);
    };
  Solver Z3(Chosen.Solver);
  StringRef Target = IsDevice ? architectureOf(M) : "host";
  if (!Chosen.DumpFolder.empty()) {
    if (std::error_code Problem =
            sys::fs::create_directories(Chosen.DumpFolder))
      Out.limitation("no dump is written: " + Chosen.DumpFolder + ": " +
                     Problem.message());
    else
      Z3.dumpTo(Chosen.Device.DumpPrefix =
                    (Chosen.DumpFolder + "/" +
                     sys::path::stem(M.getSourceFileName()) + "." + Target)
                        .str());
  }
  if (Chosen.PrintsStatistics)
    EnableStatistics(/*DoPrintOnExit=*/false);
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  if (Error Failure =
          IsDevice ? instrumentDevice(M, FAM, Chosen.Device, Z3, Sources, Out)
                   : instrumentHost(M, FAM, Chosen.Host, Z3, Sources, Out))
    M.getContext().emitError("gpubounds: " + toString(std::move(Failure)));
  else
    verifyAfter("instrumenting", M);
  NumUnsat += Z3.count(Answer::Unsat), NumSat += Z3.count(Answer::Sat);
  NumUndecided += Z3.count(Answer::Unknown);
  if (Chosen.PrintsStatistics)
    PrintStatistics(errs());
  if (!Chosen.LogFolder.empty())
    if (Error Failure =
            Out.Log.write(Chosen.LogFolder, M.getSourceFileName(), Target))
      Out.limitation("no log is written: " + toString(std::move(Failure)));
  if (IsDevice)
    dropOwnWarnings(M.getContext());
  // They would slow the optimiser down. Variants need theirs until the end.
  if (!IsDevice && Compiler->addedLines())
    StripDebugInfo(M);
  return PreservedAnalyses::none();
}

} // namespace gpubounds
