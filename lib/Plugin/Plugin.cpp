// The only file that sees PassBuilder's headers, which are slow to compile.
#include "Frontend/Nvcc/KernelAttributes.h"
#include "Frontend/Nvcc/Linkage.h"
#include "Frontend/Nvcc/ManagedVariables.h"
#include "Plugin/Options.h"
#include "Plugin/Pass.h"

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

static void registerPass(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(KernelAttributesPass());
        Passes.addPass(ManagedVariablesPass());
        Passes.addPass(LinkagePass());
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
