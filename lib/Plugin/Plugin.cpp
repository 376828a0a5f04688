// The only file that sees PassBuilder's headers, which are slow to compile.
#include "Frontend/Nvcc/Linkage.h"
#include "Instrument/Backend/Divisions.h"
#include "Normalize/Rewrites.h"
#include "Plugin/Options.h"
#include "Plugin/Pass.h"
#include "Plugin/Printers.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace gpubounds {

void attachFrontend(PassBuilder &Builder, std::shared_ptr<Frontend> Compiler) {
  Builder.registerAnalysisRegistrationCallback(
      [Compiler = std::move(Compiler)](ModuleAnalysisManager &MAM) {
        MAM.registerPass([&] { return FrontendAnalysis{{}, {Compiler}}; });
      });
}

void instrumentLifted(Module &M, TargetMachine &Machine,
                      const std::string &Ptxas, ArrayRef<std::string> Sources) {
  // The first compiler has made these choices.
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = false;
  Tuning.LoopVectorization = Tuning.SLPVectorization = false;
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassBuilder Builder(&Machine, Tuning);
  attachFrontend(Builder, diskFrontend(M.getContext(), Ptxas, Sources));
  Builder.registerModuleAnalyses(MAM);
  Builder.registerCGSCCAnalyses(CGAM);
  Builder.registerFunctionAnalyses(FAM);
  Builder.registerLoopAnalyses(LAM);
  Builder.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  MAM.invalidate(M, GpuboundsPass().run(M, MAM));
  // The verifier makes no machine code.
  if (!Options::fromCommandLine().Device.DetailsFile.empty())
    return;
  hideDivisions(M);
  ModulePassManager Passes =
      Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2);
  Passes.addPass(
      FinishVariantsPass(/*OptimisationLevel=*/3, /*ForBuild=*/false));
  Passes.run(M, MAM);
}

namespace {
struct PassOf : PassInfoMixin<PassOf> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    return Run(M);
  }
  static bool isRequired() { return true; }

  PreservedAnalyses (*Run)(Module &);
};

struct RewritePass : PassInfoMixin<RewritePass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) const {
    return apply(Step, F, FAM) ? PreservedAnalyses::none()
                               : PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

  Rewrite Step;
};
} // namespace

static bool addModulePass(StringRef Name, ModulePassManager &Passes,
                          ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "gpubounds")
    Passes.addPass(GpuboundsPass());
  else if (Name == "gpubounds-finish")
    Passes.addPass(FinishVariantsPass(/*OptimisationLevel=*/3));
  else if (Name == "gpubounds-nvcc-linkage")
    Passes.addPass(PassOf{{}, linkLikeNvcc});
  else if (std::optional<PrinterPass> Printer = PrinterPass::named(Name))
    Passes.addPass(PrinterPass(*Printer));
  else
    return false;
  return true;
}

static bool addFunctionPass(StringRef Name, FunctionPassManager &Passes,
                            ArrayRef<PassBuilder::PipelineElement>) {
  std::optional<Rewrite> Step = rewriteNamed(Name);
  if (Step)
    Passes.addPass(RewritePass{{}, *Step});
  return Step.has_value();
}

static void registerPass(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(addModulePass);
  Builder.registerPipelineParsingCallback(addFunctionPass);
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(PassOf{{}, linkLikeNvcc});
        if (addsChecks())
          Passes.addPass(GpuboundsPass());
      });
  Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes,
                                             OptimizationLevel Level,
                                             ThinOrFullLTOPhase) {
    if (addsChecks())
      Passes.addPass(FinishVariantsPass(Level.getSpeedupLevel()));
  });
}

} // namespace gpubounds

extern "C" __attribute__((visibility("default"))) void
gpubounds_plugin_info(PassPluginLibraryInfo *Info) {
  *Info = {LLVM_PLUGIN_API_VERSION, "gpubounds", GPUBOUNDS_VERSION,
           gpubounds::registerPass};
}
