#include "Ptx/Lexer.h"
#include "Ptx/Syntax.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace llvm;

namespace gpubounds::ptx {
namespace {

constexpr unsigned DeepestNesting = 64;

bool isSpace(StringRef Word) {
  return is_contained({"reg", "param", "local", "shared", "global", "const"},
                      Word);
}

/// After its first error it reads nothing more, so that every loop ends.
class Parser {
public:
  explicit Parser(StringRef Text) : Tokens(Text) {}
  Expected<Listing> run();
  Function runInline();

private:
  void fail(const Twine &Wanted);
  bool goesOn() const { return !Tokens.peek().empty(); }
  /// Takes \p End if that comes next.
  bool isBefore(StringRef End);
  void expect(StringRef Mark);
  StringRef name();
  uint64_t number();
  void skipLine(unsigned Line);
  void skipPast(StringRef Mark);

  Declaration qualifiers();
  Declaration declarator(Declaration D);
  std::vector<Declaration> declarations();
  std::vector<Declaration> parameters();
  Operand word();
  Operand operand(unsigned Depth = 0);
  std::vector<Operand> operands(StringRef End, unsigned Depth = 0);
  void statement(Statement S, Function &F);
  std::array<unsigned, 3> position();
  unsigned location(unsigned Line);
  void statements(Function &F);
  void body(Function &F);
  void function(bool IsKernel);
  void file();
  void topLevel();

  Lexer Tokens;
  Listing Whole;
  std::string Problem;
  bool IsInline = false;
  /// The last position with each file, line and column.
  std::map<std::array<unsigned, 3>, unsigned> Positions;
};

void Parser::fail(const Twine &Wanted) {
  if (Problem.empty())
    Problem = goesOn()
                  ? ("line " + Twine(Tokens.line()) + " of its PTX has '" +
                     Tokens.peek().take_front(40) + "' in place of " + Wanted)
                        .str()
                  : ("its PTX is cut short at line " + Twine(Tokens.line()) +
                     ", before " + Wanted)
                        .str();
  Tokens = Lexer("");
}

bool Parser::isBefore(StringRef End) {
  if (!goesOn() && !(IsInline && End == ";"))
    fail("'" + End + "'");
  return goesOn() && !Tokens.takeIf(End);
}

void Parser::expect(StringRef Mark) {
  if (!Tokens.takeIf(Mark))
    fail("'" + Mark + "'");
}

StringRef Parser::name() {
  if (Lexer::isWord(Tokens.peek()) && !Tokens.peek().starts_with("."))
    return Tokens.take();
  fail("a name");
  return "_";
}

uint64_t Parser::number() {
  std::optional<uint64_t> Value =
      goesOn() ? Operand{Operand::Word, Tokens.peek()}.integer() : std::nullopt;
  if (!Value)
    fail("a number");
  Tokens.take();
  return Value.value_or(0);
}

void Parser::skipLine(unsigned Line) {
  while (goesOn() && Tokens.line() == Line)
    Tokens.take();
}

void Parser::skipPast(StringRef Mark) {
  while (isBefore(Mark))
    Tokens.take();
}

/// As in ".param .u64 .ptr.global .align 8".
Declaration Parser::qualifiers() {
  Declaration D;
  while (Tokens.peek().starts_with(".")) {
    StringRef Words = Tokens.peek().drop_front(), Last;
    for (StringRef Word : split(Words, '.')) {
      if (unsigned Bits = bitsOfType(Last = Word))
        D.Bits = Bits;
      else if (isSpace(Word))
        D.Space = D.IsPointer ? D.Space : Word;
      else if (Word == "ptr")
        D.IsPointer = true;
      else if (is_contained({"v2", "v4"}, Word))
        D.Elements = Word[1] - '0', D.IsArray = true;
      else if (!is_contained(
                   {"align", "attribute", "texref", "surfref", "samplerref"},
                   Word))
        fail("a declaration");
    }
    Tokens.take();
    // After .ptr it is the alignment of what is pointed to.
    if (uint64_t Alignment = Last == "align" ? number() : 0;
        Alignment && !D.IsPointer)
      D.Alignment = Alignment;
    if (Last == "attribute")
      skipPast(")");
  }
  if (D.Space.empty() || (D.Alignment & (D.Alignment - 1)) ||
      D.Alignment > UINT32_MAX)
    fail("a declaration");
  return D;
}

Declaration Parser::declarator(Declaration D) {
  constexpr uint64_t MostElements = uint64_t(1) << 40;
  D.Name = name();
  if (Tokens.takeIf("<"))
    D.NumNames = number(), expect(">");
  while (Tokens.takeIf("[")) {
    D.IsArray = true;
    D.Elements =
        SaturatingMultiply(D.Elements, Tokens.peek() == "]" ? 0 : number());
    if (D.Elements > MostElements)
      fail("a smaller array");
    expect("]");
  }
  return D;
}

/// Variables stay in the module that has them, so initialisers do not matter.
std::vector<Declaration> Parser::declarations() {
  Declaration Common = qualifiers();
  std::vector<Declaration> All;
  do
    All.push_back(declarator(Common));
  while (Tokens.takeIf(","));
  if (Tokens.takeIf("="))
    skipPast(";");
  else
    expect(";");
  return All;
}

std::vector<Declaration> Parser::parameters() {
  std::vector<Declaration> All;
  if (Tokens.takeIf("("))
    while (isBefore(")")) {
      if (!All.empty())
        expect(",");
      All.push_back(declarator(qualifiers()));
    }
  return All;
}

Operand Parser::word() {
  Operand O;
  O.Sign = Tokens.takeIf("!") ? '!' : Tokens.takeIf("-") ? '-' : 0;
  O.Text = name();
  while (Tokens.peek() == "+" || Tokens.peek() == "-") {
    bool IsNegative = (Tokens.take() == "-") != Tokens.takeIf("-");
    if (IsInline && !IsNegative && O.Added.empty() &&
        Tokens.peek().starts_with("$")) {
      O.Added = Tokens.take();
      continue;
    }
    uint64_t Step = number();
    O.Offset = int64_t(uint64_t(O.Offset) + (IsNegative ? -Step : Step));
  }
  return O;
}

Operand Parser::operand(unsigned Depth) {
  if (Depth > DeepestNesting)
    fail("an operand");
  Operand O;
  if (Tokens.takeIf("["))
    O.Kind = Operand::Address, O.Parts = operands("]", Depth + 1);
  else if (Tokens.takeIf("{"))
    O.Kind = Operand::Vector, O.Parts = operands("}", Depth + 1);
  else if (Tokens.takeIf("("))
    O.Kind = Operand::List, O.Parts = operands(")", Depth + 1);
  else
    O = word();
  return Tokens.takeIf("|") ? Operand{Operand::Pair, "", 0, 0, {O, word()}} : O;
}

std::vector<Operand> Parser::operands(StringRef End, unsigned Depth) {
  std::vector<Operand> All;
  while (isBefore(End)) {
    if (!All.empty())
      expect(",");
    All.push_back(operand(Depth));
  }
  return All;
}

/// \p S says where it is.
void Parser::statement(Statement S, Function &F) {
  if (Tokens.takeIf(".pragma")) {
    S.Kind = Statement::Pragma, S.Text = Tokens.take().trim('"');
    skipPast(";");
  } else if (Tokens.peek().starts_with(".")) {
    S.Kind = Statement::Declare;
    for (const Declaration &D : declarations())
      F.Body.emplace_back(S).Declared = D;
    return;
  } else {
    if (Tokens.takeIf("@"))
      S.Guard = word();
    S.Text = name();
    if (S.Guard || !Tokens.takeIf(":"))
      S.Operands = operands(";");
    else if (Tokens.takeIf(".branchtargets"))
      S.Kind = Statement::BranchTargets, S.Operands = operands(";");
    else if (Tokens.takeIf(".callprototype") || Tokens.takeIf(".calltargets"))
      return skipPast(";");
    else
      S.Kind = Statement::Label;
  }
  F.Body.push_back(std::move(S));
}

std::array<unsigned, 3> Parser::position() {
  return {unsigned(number()), unsigned(number()), unsigned(number())};
}

/// .loc 2 100 3, function_name f, inlined_at 1 20 5
unsigned Parser::location(unsigned Line) {
  std::array<unsigned, 3> Own = position();
  unsigned Caller = 0;
  while (goesOn() && Tokens.line() == Line)
    if (Tokens.take() == "inlined_at")
      Caller = Positions[position()];
  Whole.Positions.push_back({Own[0], Own[1], Own[2], Caller});
  return Positions[Own] = Whole.Positions.size() - 1;
}

void Parser::statements(Function &F) {
  Statement Here;
  for (unsigned Depth = 0; Depth || !Here.Scope;) {
    Here.Line = Tokens.line();
    if (!goesOn() || Depth > DeepestNesting)
      return fail("'}'");
    if (Tokens.takeIf("{")) {
      F.Parents.push_back(Here.Scope);
      Here.Scope = F.Parents.size() - 1, ++Depth;
    } else if (Tokens.takeIf("}")) {
      Here.Scope = F.Parents[Here.Scope];
      if (!--Depth)
        return;
    } else if (Tokens.takeIf(".loc")) {
      Here.From = location(Here.Line);
    } else if (!Tokens.takeIf(";")) {
      statement(Here, F);
    }
  }
}

void Parser::body(Function &F) {
  Lexer Start = Tokens;
  F.HasBody = true;
  statements(F);
  if (Problem.empty())
    return;
  Tokens = Start;
  for (int Depth = 0; goesOn();) {
    StringRef Token = Tokens.take();
    Depth += (Token == "{") - (Token == "}");
    if (!Depth)
      return F.Problem.swap(Problem);
  }
}

void Parser::function(bool IsKernel) {
  Function F;
  F.IsKernel = IsKernel;
  F.Results = parameters();
  F.Name = name();
  F.Params = parameters();
  while (Tokens.peek().starts_with(".")) {
    if (Tokens.takeIf(".pragma")) {
      skipPast(";");
      continue;
    }
    Directive &D = F.Directives.emplace_back(Directive{Tokens.take(), {}});
    while (goesOn() && isDigit(Tokens.peek()[0]))
      D.Values.push_back(number()), Tokens.takeIf(",");
  }
  if (Tokens.peek() == "{")
    body(F);
  else
    expect(";");
  Whole.Functions.push_back(std::move(F));
}

void Parser::file() {
  unsigned Line = Tokens.line();
  Tokens.take();
  std::string &Path = Whole.Files[uint32_t(number())];
  for (StringRef Rest = Tokens.take().trim('"'); !Rest.empty();
       Rest = Rest.substr(1))
    Rest.consume_front("\\"), Path += Rest.take_front();
  skipLine(Line);
}

void Parser::topLevel() {
  unsigned Line = Tokens.line();
  // A linked cubin holds several files, one after another.
  if (Tokens.takeIf(".version")) {
    auto [Major, Minor] = Tokens.peek().split('.');
    if (unsigned High, Low;
        to_integer(Major, High, 10) && to_integer(Minor, Low, 10) && High < 100)
      Whole.Version = std::max(Whole.Version, 10 * High + Low), Tokens.take();
    else
      fail("a version");
  } else if (Tokens.takeIf(".target")) {
    StringRef Own = name();
    Whole.Target = Own.compare_numeric(Whole.Target) > 0 ? Own : Whole.Target;
    while (Tokens.takeIf(","))
      if (!Tokens.takeIf("debug") && !Tokens.takeIf("texmode_unified"))
        fail("a known target");
  } else if (Tokens.takeIf(".address_size")) {
    expect("64");
  } else if (Tokens.peek() == ".file") {
    file();
  } else if (Tokens.takeIf(".section")) {
    skipPast("}");
  } else if (Tokens.takeIf(".pragma") || Tokens.takeIf(".alias")) {
    skipPast(";");
  } else if (Tokens.takeIf(".loc")) {
    skipLine(Line);
  } else {
    bool IsExtern = Tokens.takeIf(".extern");
    bool IsVisible = Tokens.takeIf(".visible") || Tokens.takeIf(".weak") ||
                     Tokens.takeIf(".common");
    if (Tokens.peek() == ".entry" || Tokens.peek() == ".func")
      return function(Tokens.take() == ".entry");
    for (Declaration &D : declarations()) {
      D.IsExtern = IsExtern, D.IsVisible = IsVisible;
      Whole.Variables.push_back(D);
    }
  }
}

Expected<Listing> Parser::run() {
  if (Tokens.peek() != ".version")
    fail("'.version'");
  while (goesOn())
    topLevel();
  if (Whole.Target.empty())
    fail("'.target'");
  if (!Problem.empty())
    return createStringError(Problem);
  return std::move(Whole);
}

Function Parser::runInline() {
  IsInline = true;
  Function F;
  for (Statement Here; goesOn();)
    if (Tokens.takeIf("{") || Tokens.takeIf("}"))
      ++Here.Scope;
    else if (!Tokens.takeIf(";"))
      statement(Here, F);
  F.Problem = Problem;
  return F;
}

} // namespace

Function parseInline(StringRef Text) { return Parser(Text).runInline(); }

Expected<Listing> parse(StringRef Text) {
  if (Text.size() > MostTextBytes)
    return createStringError("its PTX is larger than " +
                             Twine(MostTextBytes >> 20) + " MiB");
  return Parser(Text).run();
}

} // namespace gpubounds::ptx
