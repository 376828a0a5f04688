// Tells gpubounds verify which kernel each comment stands beside. Only the
// front end knows that, through macros, prototypes and #if.
#include "Support/JsonText.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Mangle.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
namespace json = llvm::json;

namespace gpubounds {
namespace {

using Kernels = SmallVector<const FunctionDecl *, 1>;

struct Comment {
  SourceRange Range;
  /// The first ';' or '}' after it, which ends what it can be about.
  SourceLocation Stop;
  Kernels Beside;
};

/// What the preprocessor sees, and the AST does not keep.
class Recorder : public PPCallbacks, public CommentHandler {
public:
  explicit Recorder(const SourceManager &Sources) : Sources(Sources) {}

  StringRef textOf(SourceLocation Begin, SourceLocation End) const {
    return Lexer::getSourceText(CharSourceRange::getCharRange(Begin, End),
                                Sources, {});
  }
  /// Wide enough for a misspelt marker.
  bool mayDescribe(SourceRange Range) const {
    return textOf(Range.getBegin(), Range.getEnd())
        .contains_insensitive("boun");
  }
  bool adjoins(SourceRange First, SourceRange Second) const {
    if (!Sources.isWrittenInSameFile(First.getEnd(), Second.getBegin()))
      return false;
    StringRef Gap = textOf(First.getEnd(), Second.getBegin());
    return Gap.ltrim().empty() && Gap.count('\n') <= 1;
  }

  bool HandleComment(Preprocessor &, SourceRange Range) override {
    if (mayDescribe(Range) ||
        (!Comments.empty() && adjoins(Comments.back().Range, Range)))
      Comments.push_back({Range});
    return false;
  }
  void handleToken(const Token &T) {
    if (!T.isOneOf(tok::semi, tok::r_brace))
      return;
    SourceLocation At = Sources.getExpansionLoc(T.getLocation());
    for (Comment &C : llvm::reverse(Comments)) {
      if (Sources.isInSystemHeader(At) &&
          !Sources.isInSystemHeader(C.Range.getBegin()))
        break;
      if (C.Stop.isValid())
        break;
      C.Stop = At;
    }
  }
  void SourceRangeSkipped(SourceRange Range, SourceLocation) override {
    if (textOf(Range.getBegin(), Range.getEnd()).contains('{'))
      Unparsed.push_back(Range);
  }
  void MacroDefined(const Token &, const MacroDirective *Directive) override {
    const MacroInfo &Macro = *Directive->getMacroInfo();
    if (any_of(Macro.tokens(), [](auto &T) { return T.is(tok::l_brace); }))
      Unparsed.emplace_back(Macro.getDefinitionLoc(),
                            Macro.getDefinitionEndLoc());
  }
  void Endif(SourceLocation At, SourceLocation If) override {
    Conditionals.emplace_back(If, At);
  }

  std::vector<Comment> Comments;
  /// Bodies in macros and in skipped branches, of which any may be a kernel's.
  std::vector<SourceRange> Unparsed;
  std::vector<SourceRange> Conditionals;

private:
  const SourceManager &Sources;
};

void listKernels(const DeclContext &Scope, Kernels &All) {
  for (const Decl *D : Scope.decls())
    if (isa<NamespaceDecl, LinkageSpecDecl>(D))
      listKernels(*cast<DeclContext>(D), All);
    else if (const FunctionDecl *F = D->getAsFunction();
             F && F->hasAttr<CUDAGlobalAttr>())
      All.push_back(F);
}

/// The types and numbers that \p Text may name in one instance of a kernel.
json::Object describeInstance(const FunctionDecl &F, StringRef Text) {
  ASTContext &Context = F.getASTContext();
  json::Object Types, Constants;
  auto AddType = [&](StringRef Name, QualType T) {
    if (!T->isDependentType() && T->isObjectType() && !T->isIncompleteType())
      Types.try_emplace(Name.str(),
                        Context.getTypeSizeInChars(T).getQuantity());
  };
  if (const FunctionTemplateDecl *Template = F.getPrimaryTemplate())
    for (const auto *Declared : Template->redecls())
      for (auto [Param, Argument] :
           zip(*Declared->getTemplateParameters(),
               F.getTemplateSpecializationArgs()->asArray())) {
        if (Argument.getKind() == TemplateArgument::Type)
          AddType(Param->getName(), Argument.getAsType());
        else if (Argument.getKind() == TemplateArgument::Integral &&
                 Argument.getAsIntegral().isRepresentableByInt64())
          Constants[Param->getName().str()] =
              Argument.getAsIntegral().getExtValue();
      }
  auto IsWordPart = [](char C) { return isAsciiIdentifierContinue(C); };
  while (!(Text = Text.drop_until(IsWordPart)).empty()) {
    StringRef Word = Text.take_while(IsWordPart);
    Text = Text.drop_front(Word.size());
    for (StringRef Name : {Word, Word.ends_with("s") ? Word.drop_back() : Word})
      for (const DeclContext *Scope = F.getDeclContext(); Scope;
           Scope = Scope->getParent())
        for (const NamedDecl *Found :
             Scope->getRedeclContext()->lookup(&Context.Idents.get(Name)))
          if (const auto *Type = dyn_cast<TypeDecl>(Found->getUnderlyingDecl()))
            AddType(Name, Context.getTypeDeclType(Type));
  }
  return json::Object{{"symbol", asUtf8(ASTNameGenerator(Context).getName(&F))},
                      {"types", std::move(Types)},
                      {"constants", std::move(Constants)}};
}

class CommentFinder : public ASTConsumer {
public:
  CommentFinder(Preprocessor &PP, std::string Output)
      : Sources(PP.getSourceManager()), Output(std::move(Output)) {
    auto Owned = std::make_unique<Recorder>(Sources);
    Seen = Owned.get();
    PP.addCommentHandler(Seen);
    PP.setTokenWatcher([Seen = Seen](const Token &T) { Seen->handleToken(T); });
    PP.addPPCallbacks(std::move(Owned));
  }
  void HandleTranslationUnit(ASTContext &Context) override;

private:
  /// False for places in two files.
  bool inOrder(SourceLocation A, SourceLocation B) const {
    return Sources.isWrittenInSameFile(A, B) && A <= B;
  }
  SourceRange rangeOf(const FunctionDecl &F) const;
  bool passesUnparsed(SourceLocation From, SourceLocation To) const;
  Kernels kernelsBeside(const Comment &C, const Kernels &All) const;
  json::Object describe(const Comment &C) const;

  const SourceManager &Sources;
  std::string Output;
  Recorder *Seen;
};

SourceRange CommentFinder::rangeOf(const FunctionDecl &F) const {
  const FunctionTemplateDecl *Template = F.getDescribedFunctionTemplate();
  return Sources
      .getExpansionRange(Template ? Template->getSourceRange()
                                  : F.getSourceRange())
      .getAsRange();
}

/// Other branches of an #if that \p To is in do not count.
bool CommentFinder::passesUnparsed(SourceLocation From,
                                   SourceLocation To) const {
  return llvm::any_of(Seen->Unparsed, [&](SourceRange Code) {
    return inOrder(From, Code.getEnd()) && inOrder(Code.getBegin(), To) &&
           llvm::none_of(Seen->Conditionals, [&](SourceRange If) {
             return inOrder(From, If.getBegin()) && inOrder(To, If.getEnd()) &&
                    inOrder(If.getBegin(), Code.getEnd());
           });
  });
}

/// Several, if one macro defines them.
Kernels CommentFinder::kernelsBeside(const Comment &C,
                                     const Kernels &All) const {
  SourceLocation At = C.Range.getBegin();
  Kernels Around, Below;
  for (const FunctionDecl *F : All) {
    SourceLocation Begin = rangeOf(*F).getBegin(), End = rangeOf(*F).getEnd();
    if (inOrder(Begin, At) &&
        Sources.getSpellingLineNumber(At) <= Sources.getSpellingLineNumber(End))
      Around.push_back(F);
    else if (inOrder(At, Begin) && inOrder(Begin, C.Stop) &&
             !passesUnparsed(At, Begin))
      Below.push_back(F);
  }
  return Around.empty() ? Below : Around;
}

json::Object CommentFinder::describe(const Comment &C) const {
  StringRef Text = Seen->textOf(C.Range.getBegin(), C.Range.getEnd());
  json::Array Instances;
  auto AddInstance = [&](const FunctionDecl &F) {
    if (const FunctionDecl *Definition = F.getDefinition())
      Instances.push_back(describeInstance(*Definition, Text));
  };
  for (const FunctionDecl *F : C.Beside) {
    const FunctionTemplateDecl *Template = F->getDescribedFunctionTemplate();
    if (!Template)
      AddInstance(*F);
    else
      for (const FunctionDecl *Instance : Template->specializations())
        // A specialisation with its own body has its own comments.
        if (Instance->isTemplateInstantiation())
          AddInstance(*Instance);
  }
  PresumedLoc Where = Sources.getPresumedLoc(C.Range.getBegin());
  return json::Object{{"file", asUtf8(Where.getFilename())},
                      {"line", Where.getLine()},
                      {"column", Where.getColumn()},
                      {"text", asUtf8(Text)},
                      {"kernel", C.Beside.empty()
                                     ? ""
                                     : asUtf8(C.Beside[0]->getNameAsString())},
                      {"instances", std::move(Instances)}};
}

void CommentFinder::HandleTranslationUnit(ASTContext &Context) {
  if (Context.getDiagnostics().hasErrorOccurred())
    return;
  Kernels All;
  listKernels(*Context.getTranslationUnitDecl(), All);
  std::vector<Comment> Blocks;
  for (Comment &C : Seen->Comments) {
    C.Beside = kernelsBeside(C, All);
    if (!Blocks.empty() && Seen->adjoins(Blocks.back().Range, C.Range) &&
        (C.Beside == Blocks.back().Beside || !Seen->mayDescribe(C.Range)))
      Blocks.back().Range.setEnd(C.Range.getEnd());
    else
      Blocks.push_back(C);
  }
  json::Array Found;
  for (const Comment &C : Blocks)
    if (!Sources.isInSystemHeader(C.Range.getBegin()) ||
        any_of(C.Beside, [](auto *F) { return F->isDefined(); }))
      Found.push_back(describe(C));
  if (llvm::Error Failure = llvm::writeToOutput(Output, [&](raw_ostream &Out) {
        Out << json::Value(std::move(Found));
        return llvm::Error::success();
      })) {
    DiagnosticsEngine &Engine = Context.getDiagnostics();
    Engine.Report(Engine.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
        << toString(std::move(Failure));
  }
}

/// It runs only if its one argument, the file to write, is given.
class FindComments : public PluginASTAction {
protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    return std::make_unique<CommentFinder>(Compiler.getPreprocessor(), Output);
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &Arguments) override {
    Output = Arguments.empty() ? "" : Arguments[0];
    return !Output.empty();
  }
  // The AST is freed before the code generator ends.
  ActionType getActionType() override { return AddBeforeMainAction; }

private:
  std::string Output;
};

const FrontendPluginRegistry::Add<FindComments>
    Registered("gpubounds-comments", "Lists the comments beside kernels");

} // namespace
} // namespace gpubounds
