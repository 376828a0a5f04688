// The passes at the start of both compilations, and after the optimiser.
#pragma once

#include "Analysis/Diagnostics.h"
#include "Analysis/SourceMap.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class LLVMContext;
class PassBuilder;
class TargetMachine;
} // namespace llvm

namespace gpubounds {

/// What the pass asks of the compiler around it.
class Frontend : public SourceFiles {
public:
  enum class Level : uint8_t { Note, Remark, Warning, Error };
  /// True unless it is known that no device linker runs.
  virtual bool isRelocatable() const { return true; }
  /// Whether the back end is known to fuse products with no contract flag.
  virtual bool fusesUnmarked() const { return false; }
  /// Whether the module has source lines only because the plugin asked.
  virtual bool addedLines() const { return false; }
  /// Empty if it is not known.
  virtual std::string ptxas() const { return ""; }
  virtual void diagnose(Level Severity, const Location &Where,
                        llvm::StringRef Text) = 0;
};

/// Hands clang's front end to the pass. It is missing when clang compiles IR,
/// as under -save-temps.
struct FrontendAnalysis : llvm::AnalysisInfoMixin<FrontendAnalysis> {
  struct Result {
    std::shared_ptr<Frontend> Compiler;
  };
  Result run(llvm::Module &, llvm::ModuleAnalysisManager &) { return Known; }

  Result Known;
  static llvm::AnalysisKey Key;
};

struct GpuboundsPass : llvm::PassInfoMixin<GpuboundsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
  static bool isRequired() { return true; }
};

struct FinishVariantsPass : llvm::PassInfoMixin<FinishVariantsPass> {
  /// Copies are tried out \p ForBuild, which must not fail for their sake.
  explicit FinishVariantsPass(unsigned OptimisationLevel, bool ForBuild = true)
      : OptimisationLevel(OptimisationLevel), ForBuild(ForBuild) {}
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
  static bool isRequired() { return true; }

  unsigned OptimisationLevel;
  bool ForBuild;
};

/// Makes \p Compiler known to the passes that \p Builder builds.
LLVM_ATTRIBUTE_VISIBILITY_DEFAULT void
attachFrontend(llvm::PassBuilder &Builder, std::shared_ptr<Frontend> Compiler);

/// Stands in for clang's front end, from the files on disk. With \p Ptxas,
/// which is empty for the driver's, the code is a whole program. \p Sources are
/// names and texts, in turn, of files that are not on disk.
std::shared_ptr<Frontend>
diskFrontend(llvm::LLVMContext &Context, std::optional<std::string> Ptxas = {},
             llvm::ArrayRef<std::string> Sources = {});

/// Runs the passes and the optimiser on a whole program that was lifted from
/// PTX.
LLVM_ATTRIBUTE_VISIBILITY_DEFAULT void
instrumentLifted(llvm::Module &M, llvm::TargetMachine &Machine,
                 const std::string &Ptxas, llvm::ArrayRef<std::string> Sources);

/// As addStandIns in Host/StandIns.h, for programs that link to the passes.
LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::Expected<std::vector<std::string>>
makeStandIns(llvm::Module &M, llvm::ArrayRef<llvm::StringRef> Used,
             llvm::StringRef Prefix, llvm::StringRef Companions,
             llvm::StringRef RuntimePath);

/// Whether \p Path is in the CUDA toolkit, whose headers -I may have named.
LLVM_ATTRIBUTE_VISIBILITY_DEFAULT bool isToolkitHeader(llvm::StringRef Path);

} // namespace gpubounds
