// The part of the plugin that runs inside clang's front end.
#include "Frontend/Clang/NameAnnotator.h"
#include "Plugin/Options.h"
#include "Plugin/Pass.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace gpubounds {
namespace {

class ClangFrontend : public Frontend {
public:
  ClangFrontend(CompilerInstance &Compiler, bool AddedLines)
      : Compiler(Compiler), AddedLines(AddedLines) {}

  bool addedLines() const override { return AddedLines; }

  bool isRelocatable() const override {
    return Compiler.getLangOpts().GPURelocatableDeviceCode;
  }

  bool fusesUnmarked() const override {
    return Compiler.getLangOpts().getDefaultFPContractMode() ==
           LangOptions::FPM_Fast;
  }

  std::string ptxas() const override {
    for (const auto &Library : Compiler.getCodeGenOpts().LinkBitcodeFiles)
      if (auto [Toolkit, Rest] = StringRef(Library.Filename).rsplit("/nvvm/");
          !Rest.empty())
        return (Toolkit + "/bin/ptxas").str();
    return "";
  }

  bool isSystemHeader(StringRef Path) override {
    SourceManager &Sources = Compiler.getSourceManager();
    FileID File = fileAt(Path);
    // The end, since "#pragma GCC system_header" counts from where it stands.
    return (File.isValid() &&
            Sources.isInSystemHeader(Sources.getLocForEndOfFile(File))) ||
           isToolkitHeader(Path);
  }

  StringRef line(StringRef Path, unsigned Line) override {
    SourceManager &Sources = Compiler.getSourceManager();
    SourceLocation Start = locate({Path.str(), Line, 1});
    if (Start.isInvalid())
      return "";
    auto [File, Offset] = Sources.getDecomposedLoc(Start);
    return Sources.getBufferData(File).substr(Offset).split('\n').first;
  }

  void diagnose(Level Severity, const Location &Where,
                StringRef Text) override {
    DiagnosticsEngine &Engine = Compiler.getDiagnostics();
    if (Severity == Level::Warning && Engine.getWarningsAsErrors())
      Severity = Level::Error;
    unsigned Id = Engine.getCustomDiagID(
        Severity == Level::Note      ? DiagnosticsEngine::Note
        : Severity == Level::Remark  ? DiagnosticsEngine::Remark
        : Severity == Level::Warning ? DiagnosticsEngine::Warning
                                     : DiagnosticsEngine::Error,
        "%0");
    SourceLocation At = locate(Where);
    Engine.Report(At, Id) << (At.isValid() ? Text.str()
                                           : Where.str() + ": " + Text.str());
  }

private:
  SourceLocation locate(const Location &Where) {
    FileID File = fileAt(Where.File);
    if (File.isInvalid() || !Where.Line)
      return {};
    return Compiler.getSourceManager().translateLineCol(
        File, Where.Line, std::max(Where.Column, 1u));
  }

  FileID fileAt(StringRef Path) {
    SourceManager &Sources = Compiler.getSourceManager();
    // One pass, where translateFile would make one for each file.
    if (Files.empty())
      for (unsigned I = 1; I < Sources.local_sloc_entry_size(); ++I)
        if (const auto &Entry = Sources.getLocalSLocEntry(I); Entry.isFile()) {
          FileID File = Sources.getFileID(
              SourceLocation::getFromRawEncoding(Entry.getOffset()));
          Files.try_emplace(Sources.getFileEntryForID(File), File);
        }
    OptionalFileEntryRef Entry =
        Compiler.getFileManager().getOptionalFileRef(Path);
    if (!Entry)
      return {};
    // A #line directive may name a file that clang has not read.
    FileID &File = Files[&Entry->getFileEntry()];
    if (File.isInvalid() && Entry->getSize() > 0 &&
        Compiler.getFileManager().getBufferForFile(*Entry))
      File = Sources.createFileID(*Entry, {}, SrcMgr::C_User);
    return File;
  }

  CompilerInstance &Compiler;
  bool AddedLines;
  llvm::DenseMap<const FileEntry *, FileID> Files;
};

class FrontendAction : public PluginASTAction {
protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    if (!addsChecks())
      return std::make_unique<ASTConsumer>();
    CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
    // This gives instructions their lines, and puts nothing in the output.
    bool AddsLines =
        Compiler.getLangOpts().CUDA &&
        CodeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo;
    if (AddsLines)
      CodeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    CodeGen.PassBuilderCallbacks.emplace_back(
        [Shared = std::make_shared<ClangFrontend>(Compiler, AddsLines)](
            llvm::PassBuilder &Builder) { attachFrontend(Builder, Shared); });
    if (Compiler.getLangOpts().CUDAIsDevice)
      return createNameAnnotator();
    return std::make_unique<ASTConsumer>();
  }

  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<FrontendAction>
    Registered("gpubounds", "Gives gpubounds the source's lines and names");

} // namespace
} // namespace gpubounds
