#include "Verify/Expressions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

static bool isWordPart(char C) { return isAlnum(C) || C == '_'; }

void ExpressionParser::fail(const Twine &Why, const char *At) {
  if (ErrorAt)
    return;
  ErrorAt = At ? At : rest().data();
  Problem = Why.str();
  Rest = Rest.take_back(0);
}

bool ExpressionParser::take(StringRef Token) {
  StringRef After = rest();
  if (!After.consume_front(Token) ||
      (isWordPart(Token.back()) && !After.empty() && isWordPart(After.front())))
    return false;
  Rest = After;
  return true;
}

void ExpressionParser::expect(StringRef Token) {
  if (!take(Token))
    fail("expected '" + Token + "'");
}

StringRef ExpressionParser::name() {
  Rest = rest();
  if (Rest.empty() || isDigit(Rest.front()) || !isWordPart(Rest.front()))
    return "";
  StringRef Name = Rest.take_while([](char C) {
                         return isWordPart(C) || StringRef(".[]").contains(C);
                       })
                       .rtrim('.');
  Rest = Rest.drop_front(Name.size());
  return Name;
}

ExprId ExpressionParser::primary() {
  constexpr unsigned Deepest = 64;
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (Depth > Deepest)
    fail("this is nested too deeply");
  if (take("-"))
    return L.sub(L.constant(0), primary());
  if (take("(")) {
    ExprId Inner = number();
    expect(")");
    return Inner;
  }
  const char *Start = rest().data();
  StringRef Name = name();
  if ((Name == "min" || Name == "max") && take("(")) {
    ExprId A = number();
    expect(",");
    ExprId B = number();
    expect(")");
    return L.make(Name == "min" ? Op::Min : Op::Max, A, B);
  }
  if (!Name.empty()) {
    if (std::optional<ExprId> Known = ValueOf(Name))
      return *Known;
    fail("'" + Name + "' is not an integer parameter of the kernel", Start);
    return L.constant(1);
  }
  StringRef Digits = Rest.take_while(isWordPart);
  uint64_t Value = 1;
  // Not octal: 010 is ten to most who write it.
  if (Digits.rtrim("uUlL").getAsInteger(
          Digits.starts_with_insensitive("0x") ? 0 : 10, Value))
    fail("expected a number or a parameter's name");
  else
    Rest = Rest.drop_front(Digits.size());
  return L.constant(Value);
}

ExprId ExpressionParser::combine(StringRef Symbol, ExprId A, ExprId B,
                                 const char *At) {
  if (Symbol == "<<" || Symbol == ">>") {
    if (!(L.asConstant(B) >= 0) || L.asConstant(B) > 63)
      fail("a shift must be by a number from 0 to 63", At);
    return L.make(Symbol == "<<" ? Op::Mul : Op::Div, A, L.make(Op::Pow2, B));
  }
  if (Symbol != "/" && Symbol != "%")
    return Symbol == "+"   ? L.add(A, B)
           : Symbol == "-" ? L.sub(A, B)
                           : L.mul(A, B);
  Divisors.emplace_back(B, At);
  ExprId Quotient = L.quotient(A, B);
  return Symbol == "/" ? Quotient : L.sub(A, L.mul(Quotient, B));
}

ExprId ExpressionParser::binary(unsigned Level) {
  constexpr StringLiteral Levels[] = {"<< >>", "+ -", "* / %"};
  if (Level == std::size(Levels))
    return primary();
  ExprId Left = binary(Level + 1);
  for (bool Found = true; Found;) {
    Found = false;
    for (StringRef Symbol : split(Levels[Level], ' '))
      if (take(Symbol)) {
        const char *At = rest().data();
        Left = combine(Symbol, Left, binary(Level + 1), At);
        Found = true;
      }
  }
  return Left;
}

ExprId ExpressionParser::comparison() {
  std::optional<ExprId> All;
  for (ExprId A = number(), B;; A = B) {
    StringRef Symbol;
    for (StringRef Known : {"<=", ">=", "==", "!=", "<", ">", "=", "is"})
      if (Symbol.empty() && take(Known))
        Symbol = Known;
    if (Symbol.empty())
      break;
    B = number();
    ExprId Holds = Symbol == "<"    ? L.less(A, B)
                   : Symbol == ">"  ? L.less(B, A)
                   : Symbol == "<=" ? L.atMost(A, B)
                   : Symbol == ">=" ? L.atMost(B, A)
                   : Symbol == "!=" ? L.negate(L.equal(A, B))
                                    : L.equal(A, B);
    All = All ? L.both(*All, Holds) : Holds;
  }
  if (!All)
    fail("expected a comparison, 'is' or 'holds'");
  return All.value_or(0);
}

ExprId ExpressionParser::condition() {
  ExprId Any = L.truth(false);
  do {
    ExprId All = comparison();
    while (take("&&") || take("and"))
      All = L.both(All, comparison());
    Any = L.either(Any, All);
  } while (take("||") || take("or"));
  return Any;
}

} // namespace gpubounds
