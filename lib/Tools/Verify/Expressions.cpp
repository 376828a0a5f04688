#include "Tools/Verify/Expressions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

using Value = ExpressionParser::Value;

void ExpressionParser::fail(const Twine &Why, const char *At) {
  if (ErrorAt)
    return;
  ErrorAt = At ? At : rest().data();
  Problem = Why.str();
  skipRest();
}

bool ExpressionParser::take(StringRef Token) {
  StringRef After = rest();
  if (!After.consume_front_insensitive(Token) ||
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
  StringRef Name = phraseAt(Rest);
  Rest = Rest.drop_front(Name.size());
  return Name;
}

StringRef ExpressionParser::typeName() {
  StringRef Type = rest().take_while([](char C) {
    return isWordPart(C) || Blanks.contains(C) || C == ':' || C == '*';
  });
  Rest = rest().drop_front(Type.size());
  return Type.rtrim(Blanks);
}

ExprId ExpressionParser::integer(const Value &V, const char *At) {
  if (L.asConstant(V.Denominator) != 1)
    fail("this needs whole numbers, and / is exact in ceil() and floor()", At);
  return V.Numerator;
}

Value ExpressionParser::literal() {
  constexpr size_t MostDecimals = 9;
  StringRef Digits = Rest.take_while(isWordPart);
  uint64_t Number = 1;
  // Not octal: 010 is ten to most who write it.
  if (Digits.rtrim("uUlL").getAsInteger(
          Digits.starts_with_insensitive("0x") ? 0 : 10, Number)) {
    fail("expected a number or a parameter's name");
    return whole(L.constant(1));
  }
  Rest = Rest.drop_front(Digits.size());
  Wide Numerator = Number, Denominator = 1;
  if (IsExact && Rest.consume_front(".")) {
    StringRef Decimals = Rest.take_while(isDigit).take_front(MostDecimals);
    for (char Digit : Decimals.rtrim('0'))
      Numerator = Numerator * 10 + (Digit - '0'), Denominator *= 10;
    Rest = Rest.drop_front(Decimals.size());
    Rest.consume_front_insensitive("f");
  }
  return {L.constant(Numerator), L.constant(Denominator)};
}

Value ExpressionParser::sizeOf() {
  const char *At = rest().data();
  ExpressionParser Ahead = *this;
  bool IsElement = Ahead.take("*");
  StringRef Name = Ahead.name();
  IsElement |= Name.consume_back("[0]");
  uint64_t Bytes = IsElement ? Known.elementBytes(Name) : 0;
  if (Bytes)
    Rest = Ahead.Rest;
  else
    Bytes = Known.bytesOf(typeName());
  if (!Bytes)
    fail("expected a type of known size", At);
  return {L.constant(Bytes), L.constant(1), /*SizePower=*/1};
}

Value ExpressionParser::rounded(bool IsUp) {
  SaveAndRestore Exact(IsExact, true);
  Value V = quantity();
  if (take(",")) {
    const char *At = rest().data();
    V = combine("/", V, quantity(), At);
  }
  ExprId Dividend =
      IsUp ? L.add(V.Numerator, L.plus(V.Denominator, -1)) : V.Numerator;
  return {L.make(Op::Div, Dividend, V.Denominator), L.constant(1), V.SizePower};
}

Value ExpressionParser::call(StringRef Function, const char *At) {
  std::string Name = Function.lower();
  if (Name == "sizeof")
    return sizeOf();
  if (is_contained({"ceil", "ceilf", "ceil_div", "cdiv", "floor"}, Name))
    return rounded(Name != "floor");
  if (IsExact && (Name == "float" || Name == "double"))
    return quantity();
  if (Name != "min" && Name != "max")
    fail("'" + Function + "' is not min, max, ceil, floor or sizeof", At);
  Value A = quantity();
  expect(",");
  Value B = quantity();
  return {
      L.make(Name == "min" ? Op::Min : Op::Max, integer(A, At), integer(B, At)),
      L.constant(1), std::max(A.SizePower, B.SizePower)};
}

Value ExpressionParser::primary() {
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (Depth > Deepest)
    fail("this is nested too deeply");
  if (take("-")) {
    Value V = primary();
    V.Numerator = L.sub(L.constant(0), V.Numerator);
    return V;
  }
  if (IsExact && (take("(float)") || take("(double)")))
    return primary();
  const char *Start = rest().data();
  StringRef Name = name();
  const Field *F = Known.field(Name);
  if (!F && take("(")) {
    Value Inner = Name.empty() ? quantity() : call(Name, Start);
    expect(")");
    return Inner;
  }
  if (Name.empty())
    return literal();
  if (F ? !F->IsPointer : !asDimension(Name).empty())
    return whole(ValueOf(F ? StringRef(F->Name) : asDimension(Name)));
  std::optional<int64_t> Constant = Known.constant(Name);
  if (!Constant)
    fail("'" + Name + "' is not an integer parameter of the kernel", Start);
  return whole(L.constant(Constant.value_or(1)));
}

Value ExpressionParser::combine(StringRef Symbol, Value A, Value B,
                                const char *At) {
  if (Symbol == "+" || Symbol == "-") {
    ExprId Left = L.mul(A.Numerator, B.Denominator),
           Right = L.mul(B.Numerator, A.Denominator);
    return {Symbol == "+" ? L.add(Left, Right) : L.sub(Left, Right),
            L.mul(A.Denominator, B.Denominator),
            std::max(A.SizePower, B.SizePower)};
  }
  if (Symbol == "*")
    return {L.mul(A.Numerator, B.Numerator),
            L.mul(A.Denominator, B.Denominator), A.SizePower + B.SizePower};
  if (Symbol == "/" || Symbol == "%")
    Divisors.emplace_back(B.Numerator, At);
  if (Symbol == "/" && IsExact)
    return {L.mul(A.Numerator, B.Denominator),
            L.mul(A.Denominator, B.Numerator), A.SizePower - B.SizePower};
  ExprId X = integer(A, At), Y = integer(B, At);
  if (Symbol == "/") {
    A.Numerator = L.quotient(X, Y), A.SizePower -= B.SizePower;
  } else if (Symbol == "%") {
    A.Numerator = L.sub(X, L.mul(L.quotient(X, Y), Y));
  } else {
    if (!(L.asConstant(Y) >= 0) || L.asConstant(Y) > 63)
      fail("a shift must be by a number from 0 to 63", At);
    A.Numerator =
        L.make(Symbol == "<<" ? Op::Mul : Op::Div, X, L.make(Op::Pow2, Y));
  }
  return A;
}

Value ExpressionParser::binary(unsigned Level) {
  constexpr StringLiteral Levels[] = {"<< >>", "+ -", "* / %"};
  if (Level == std::size(Levels))
    return primary();
  Value Left = binary(Level + 1);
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
    for (StringRef Each : {"<=", ">=", "==", "!=", "<", ">", "=", "is"})
      if (Symbol.empty() && take(Each))
        Symbol = Each;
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

ExprId ExpressionParser::nullTest() {
  const char *Start = rest().data();
  StringRef Pointer = name();
  bool IsUnequal = take("!=");
  bool HasVerb = IsUnequal || take("is") || take("==") || take("=");
  IsUnequal ^= take("not");
  if (!HasVerb || !takeNull())
    fail("'" + Pointer +
             "' is a pointer; say what it holds, or that it is null",
         Start);
  ExprId IsNull = L.equal(ValueOf(Known.field(Pointer)->Name), L.constant(0));
  return IsUnequal ? L.negate(IsNull) : IsNull;
}

ExprId ExpressionParser::clause() {
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (Depth > Deepest)
    fail("this is nested too deeply");
  if (take("!") || take("not")) {
    // In C, "!n > 0" negates n alone.
    expect("(");
    ExprId Inner = condition();
    expect(")");
    return L.negate(Inner);
  }
  if (Known.pointer(ExpressionParser(*this).name()))
    return nullTest();
  // "(n + 1) > 0" starts as "(n > 0)" does.
  ExpressionParser Ahead = *this;
  Ahead.primary();
  if (!Ahead.ErrorAt || !take("("))
    return comparison();
  ExprId Inner = condition();
  expect(")");
  return Inner;
}

ExprId ExpressionParser::condition() {
  ExprId Any = L.truth(false);
  do {
    ExprId All = clause();
    while (take("&&") || take("and"))
      All = L.both(All, clause());
    Any = L.either(Any, All);
  } while (take("||") || take("or"));
  return Any;
}

} // namespace gpubounds
