// After "#pragma gpubounds_program_macro NAME", only the program's own files
// see that macro. A program takes __NVCC__ to mean that it is built for a GPU,
// while NVIDIA's headers would then use builtins that clang lacks.
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace gpubounds {
namespace {

class MacroHider : public PPCallbacks {
public:
  MacroHider(Preprocessor &PP, IdentifierInfo &Name) : PP(PP), Name(Name) {}

  void FileChanged(SourceLocation At, FileChangeReason,
                   SrcMgr::CharacteristicKind Kind, FileID) override {
    bool IsForProgram =
        !SrcMgr::isSystem(Kind) &&
        !knowsClang(PP.getSourceManager().getDecomposedExpansionLoc(At).first);
    if (IsForProgram && Hidden) {
      PP.appendDefMacroDirective(&Name, std::exchange(Hidden, nullptr), At);
    } else if (!IsForProgram && !Hidden) {
      Hidden = PP.getMacroInfo(&Name);
      if (Hidden)
        PP.appendMacroDirective(&Name, new (PP.getPreprocessorAllocator())
                                           UndefMacroDirective(At));
    }
  }

private:
  /// Such a file has a branch of its own for clang's CUDA, as a copy of CUB.
  bool knowsClang(FileID File) {
    auto [It, IsNew] = KnowsClang.try_emplace(File);
    if (IsNew)
      It->second =
          PP.getSourceManager().getBufferData(File).contains("__CUDA__");
    return It->second;
  }

  Preprocessor &PP;
  IdentifierInfo &Name;
  MacroInfo *Hidden = nullptr;
  llvm::DenseMap<FileID, bool> KnowsClang;
};

struct ProgramMacroPragma : PragmaHandler {
  ProgramMacroPragma() : PragmaHandler("gpubounds_program_macro") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer, Token &) override {
    Token Name;
    PP.LexUnexpandedToken(Name);
    if (Name.is(tok::identifier))
      PP.addPPCallbacks(
          std::make_unique<MacroHider>(PP, *Name.getIdentifierInfo()));
  }
};

const PragmaHandlerRegistry::Add<ProgramMacroPragma>
    Registered("gpubounds_program_macro", "Hides a macro from system headers");

} // namespace
} // namespace gpubounds
