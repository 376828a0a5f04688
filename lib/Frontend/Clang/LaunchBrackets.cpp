#include "Frontend/Clang/LaunchBrackets.h"

#include "clang/Lex/Preprocessor.h"

#include <cstring>

using namespace clang;

namespace gpubounds {
namespace {

/// Saves lexing the files that launch nothing.
bool mayLaunch(StringRef Text) {
  // Much quicker than StringRef's search for two characters.
  while (const void *Found = memmem(Text.data(), Text.size(), "<<", 2))
    if (Text =
            Text.drop_front(static_cast<const char *>(Found) - Text.data() + 2);
        Text.ltrim(" \t\r\n\\").starts_with("<"))
      return true;
  return false;
}

/// Moves the parts of each bracket together. All else keeps its offset, so
/// messages name the same lines and columns.
class Respeller {
public:
  Respeller(StringRef Source, const LangOptions &Language);

  std::string Text;

private:
  struct Piece {
    size_t Offset;
    tok::TokenKind Kind;
    /// Whether a directive ends just before it.
    bool FollowsDirective;
    bool IsOperatorKeyword;
  };

  ArrayRef<Piece> bracketAt(size_t Index, char Angle) const;
  ArrayRef<Piece> closingAfter(size_t Index) const;
  void join(ArrayRef<Piece> Bracket, char Angle);

  std::vector<Piece> Pieces;
};

size_t anglesIn(tok::TokenKind Kind, char Angle) {
  const char *Fixed = tok::getPunctuatorSpelling(Kind);
  StringRef Spelling = Fixed ? Fixed : "";
  return Spelling.count(Angle) == Spelling.size() ? Spelling.size() : 0;
}

/// The pieces from \p Index on that make three angles, if some do.
ArrayRef<Respeller::Piece> Respeller::bracketAt(size_t Index,
                                                char Angle) const {
  size_t End = Index, Count = 0;
  while (End < Pieces.size() && Count < 3 && anglesIn(Pieces[End].Kind, Angle))
    Count += anglesIn(Pieces[End++].Kind, Angle);
  return ArrayRef(Pieces).slice(Index, Count == 3 ? End - Index : 0);
}

/// The last candidate in the statement, since the earlier ones end templates.
ArrayRef<Respeller::Piece> Respeller::closingAfter(size_t Index) const {
  ArrayRef<Piece> Last;
  for (int Depth = 0; Index < Pieces.size() && Depth >= 0; ++Index) {
    tok::TokenKind Kind = Pieces[Index].Kind;
    if (Pieces[Index].FollowsDirective ||
        (!Depth && (Kind == tok::semi || !bracketAt(Index, '<').empty())))
      break;
    Depth += llvm::is_contained({tok::l_paren, tok::l_brace}, Kind) -
             llvm::is_contained({tok::r_paren, tok::r_brace}, Kind);
    if (ArrayRef<Piece> Found = bracketAt(Index, '>'); !Depth && !Found.empty())
      Last = Found;
  }
  return Last;
}

void Respeller::join(ArrayRef<Piece> Bracket, char Angle) {
  if (Bracket.size() < 2)
    return;
  size_t Start = Bracket.front().Offset,
         End = Bracket.back().Offset + anglesIn(Bracket.back().Kind, Angle);
  StringRef Between = StringRef(Text).slice(Start, End);
  if (Between.count(Angle) != 3)
    return;
  std::string Rest = Between.str(), Joined(3, Angle);
  llvm::erase(Rest, Angle);
  Text.replace(Start, End - Start,
               Angle == '<' ? Joined + Rest : Rest + Joined);
}

Respeller::Respeller(StringRef Source, const LangOptions &Language)
    : Text(Source) {
  Lexer Raw({}, Language, Source.begin(), Source.begin(), Source.end());
  bool IsInDirective = false;
  for (Token T; Raw.LexFromRawLexer(T), T.isNot(tok::eof);) {
    Pieces.push_back(
        {size_t(Raw.getBufferLocation() - Source.begin()) - T.getLength(),
         T.getKind(), IsInDirective && T.isAtStartOfLine(),
         T.is(tok::raw_identifier) && T.getRawIdentifier() == "operator"});
    if (T.isAtStartOfLine())
      IsInDirective = T.is(tok::hash);
  }
  for (size_t I = 1; I < Pieces.size(); ++I)
    if (ArrayRef<Piece> Opening = bracketAt(I, '<');
        !Opening.empty() && !Pieces[I - 1].IsOperatorKeyword) {
      join(Opening, '<');
      join(closingAfter(I + Opening.size()), '>');
    }
}

class FileRespeller : public PPCallbacks {
public:
  explicit FileRespeller(Preprocessor &PP) : PP(PP) {}

  void respell(OptionalFileEntryRef File) {
    if (!File || !Seen.insert(&File->getFileEntry()).second)
      return;
    SourceManager &Sources = PP.getSourceManager();
    auto Old = Sources.getMemoryBufferForFileOrNone(*File);
    if (!Old || !mayLaunch(Old->getBuffer()))
      return;
    std::string New = Respeller(Old->getBuffer(), PP.getLangOpts()).Text;
    if (New != Old->getBuffer())
      Sources.overrideFileContents(
          *File, llvm::MemoryBuffer::getMemBufferCopy(New, File->getName()));
  }

  void InclusionDirective(SourceLocation, const Token &, StringRef, bool,
                          CharSourceRange, OptionalFileEntryRef File, StringRef,
                          StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    respell(File);
  }

private:
  Preprocessor &PP;
  llvm::DenseSet<const FileEntry *> Seen;
};

} // namespace

void joinLaunchBrackets(Preprocessor &PP) {
  auto Files = std::make_unique<FileRespeller>(PP);
  SourceManager &Sources = PP.getSourceManager();
  Files->respell(Sources.getFileEntryRefForID(Sources.getMainFileID()));
  PP.addPPCallbacks(std::move(Files));
}

} // namespace gpubounds
