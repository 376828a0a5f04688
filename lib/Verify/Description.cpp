#include "Verify/Description.h"
#include "Verify/Expressions.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gpubounds {

std::vector<DescriptionLine> commentsBeside(StringRef Source,
                                            const Location &Kernel) {
  Source.consume_front("\xEF\xBB\xBF");
  SmallVector<StringRef> Lines;
  Source.split(Lines, '\n');
  // Between its neighbours' code and its own first statement.
  auto Code = [&](size_t Number) {
    return Lines[Number - 1].split("//").first.trim();
  };
  auto HasStatement = [&](size_t Number) {
    return Code(Number).starts_with("#") ||
           Code(Number).find_first_of(";}") != StringRef::npos;
  };
  size_t First = std::clamp<size_t>(Kernel.Line, 1, Lines.size()), Last = First;
  while (First > 1 && !HasStatement(First - 1))
    --First;
  while (Last < Lines.size() && !HasStatement(Last))
    ++Last;
  std::vector<DescriptionLine> Found;
  for (uint32_t Number = First; Number <= Last; ++Number) {
    StringRef Line = Lines[Number - 1];
    StringRef Text = Line.split("//").second.ltrim("/ \t").rtrim();
    if (Text.consume_front("gpubounds:"))
      Found.push_back(
          {{Kernel.File, Number, uint32_t(Text.data() - Line.data() + 1)},
           Text.str()});
  }
  return Found;
}

namespace {

struct Statement {
  const DescriptionLine *Line;
  StringRef Text;
};

std::vector<Statement> statementsOf(ArrayRef<DescriptionLine> Lines) {
  std::vector<Statement> All;
  for (const DescriptionLine &Line : Lines) {
    StringRef Text = Line.Text;
    int Depth = 0;
    for (size_t Start = 0, I = 0; I <= Text.size(); ++I) {
      char C = I < Text.size() ? Text[I] : ';';
      Depth += (C == '(') - (C == ')');
      if (C != ';' && C != '\n' && (C != ',' || Depth > 0))
        continue;
      if (StringRef One = Text.slice(Start, I).trim(); !One.empty())
        All.push_back({&Line, One});
      Start = I + 1, Depth = 0;
    }
  }
  return All;
}

Error errorAt(const Statement &S, const char *At, const Twine &Problem) {
  size_t Column = At - S.Line->Text.data();
  Location Where = S.Line->Where;
  Where.Column += Column;
  return createStringError(Where.str() + ": " + Problem + "\n  " +
                           S.Line->Text + "\n  " + std::string(Column, ' ') +
                           "^");
}

class DescriptionReader {
public:
  DescriptionReader(const Kernel &K, const KernelDetails &Details, Logic &L,
                    ModelFinder &Models)
      : K(K), Details(Details), L(L), Models(Models) {}

  Expected<DescribedLaunch> read(const std::vector<Statement> &Statements);

private:
  const Field *field(StringRef Name) const;
  std::optional<ExprId> valueOf(StringRef Name);
  ExprId variable(StringRef Name);
  ExprId define(StringRef Name, ExprId Value);
  ExprId statement(ExpressionParser &P);
  ExprId extent(ExpressionParser &P, StringRef Variable);
  ExprId holds(ExpressionParser &P, StringRef Pointer);
  ExprId bytes(ExpressionParser &P, const Object *Of);
  ExprId buildFamily();

  const Kernel &K;
  const KernelDetails &Details;
  Logic &L;
  ModelFinder &Models;
  DescribedLaunch Result;
  StringMap<ExprId> Variables;
  uint32_t NumSymbols = 0;
};

const Field *DescriptionReader::field(StringRef Name) const {
  for (const Field &F : concat<const Field>(K.Fields, Details.Declared))
    if (F.Name == Name)
      return &F;
  return nullptr;
}

ExprId DescriptionReader::variable(StringRef Name) {
  auto [It, IsNew] = Variables.try_emplace(Name);
  if (IsNew)
    It->second = L.input({InputKind::Symbol, NumSymbols++});
  return It->second;
}

std::optional<ExprId> DescriptionReader::valueOf(StringRef Name) {
  StringRef Axis = Name;
  bool IsShape =
      (Axis.consume_front("gridDim.") || Axis.consume_front("blockDim.")) &&
      is_contained({"x", "y", "z"}, Axis);
  if (const Field *F = field(Name); IsShape || (F && !F->IsPointer))
    return variable(Name);
  return std::nullopt;
}

/// What is not in use yet simply becomes \p Value, which keeps queries linear.
ExprId DescriptionReader::define(StringRef Name, ExprId Value) {
  auto [It, IsNew] = Variables.try_emplace(Name, Value);
  return IsNew ? L.truth(true) : L.equal(It->second, Value);
}

ExprId DescriptionReader::extent(ExpressionParser &P, StringRef Variable) {
  // "(n+255)/256" starts as "(8, 8)" does.
  ExpressionParser Ahead = P;
  Ahead.take("dim3");
  bool IsList =
      Ahead.take("(") &&
      (Ahead.number(), Ahead.take(",") || P.rest().starts_with("dim3"));
  if (IsList)
    P.take("dim3"), P.take("(");
  ExprId All = L.truth(true);
  for (char Axis : {'x', 'y', 'z'}) {
    bool IsGiven = Axis == 'x' || (IsList && P.take(","));
    All = L.both(All, define((Variable + "." + Twine(Axis)).str(),
                             IsGiven ? P.number() : L.constant(1)));
  }
  if (IsList)
    P.expect(")");
  return All;
}

ExprId DescriptionReader::bytes(ExpressionParser &P, const Object *Of) {
  ExprId Count = P.number();
  StringRef Unit = P.rest().rtrim(" .`");
  while (P.take("*") || P.take(":") || !P.name().empty())
    ;
  unsigned Size =
      StringSwitch<unsigned>(Unit.ends_with("s") ? Unit.drop_back() : Unit)
          .Cases({"byte", "char", "bool"}, 1)
          .Cases({"short", "half", "halve"}, 2)
          .Cases({"float", "int", "unsigned", "unsigned int"}, 4)
          .Cases({"double", "long", "size_t", "pointer"}, 8)
          .Default(0);
  if (!Size && !Of && Unit.empty())
    Size = 1;
  if (!Size && Of &&
      is_contained<std::string>(
          {"", "element", "elements", Of->ElementType, Of->ElementType + "s"},
          Unit))
    Size = Of->ElementBytes;
  if (!Size)
    P.fail("expected a unit of known size, such as bytes, floats or elements",
           Unit.begin());
  return L.mul(Count, L.constant(Size));
}

ExprId DescriptionReader::holds(ExpressionParser &P, StringRef Pointer) {
  if (P.take("at"))
    P.expect("least");
  auto Buffer = find_if(K.Objects, [&](const Object &O) {
    return O.Kind == ObjectKind::Buffer && O.Name == Pointer;
  });
  // The kernel never goes through this pointer, so its elements do not matter.
  Object Unused{
      ObjectKind::Buffer, "", 0, 0, 1, P.rest().rsplit(' ').second.str()};
  ExprId Bytes = bytes(P, Buffer == K.Objects.end() ? &Unused : &*Buffer);
  return L.both(define(("bytes of " + Pointer).str(), Bytes),
                L.within(Bytes, 0, pow2(60)));
}

ExprId DescriptionReader::statement(ExpressionParser &P) {
  ExpressionParser Ahead = P;
  StringRef Subject = Ahead.name();
  const Field *F = field(Subject);
  bool Holds = Ahead.take("holds");
  if (!Holds && !Ahead.take("is") && !Ahead.take("==") && !Ahead.take("="))
    return P.condition();
  if (Holds && Subject != "shared" && !(F && F->IsPointer))
    P.fail("'" + Subject + "' is not a pointer parameter of the kernel");
  if (F && !F->IsPointer) {
    if (ExprId Value = Ahead.number();
        !Ahead.rest().empty() || !L.asConstant(Value))
      return P.condition();
  } else if (!F && !is_contained({"grid", "block", "shared"}, Subject)) {
    return P.condition();
  }
  P.name();
  (void)(P.take("holds") || P.take("is") || P.take("==") || P.take("="));
  if (F && !F->IsPointer)
    return define(Subject, P.number());
  if (F && Holds)
    return L.both(holds(P, Subject), L.plus(variable(Subject), -1));
  if (F) {
    P.expect("null");
    return L.both(define(Subject, L.constant(0)),
                  define(("bytes of " + Subject).str(), L.constant(0)));
  }
  (Subject == "grid"    ? Result.HasGrid
   : Subject == "block" ? Result.HasBlock
                        : Result.HasShared) = true;
  return Subject == "shared"
             ? define("bytes of shared memory", bytes(P, nullptr))
             : extent(P, Subject == "grid" ? "gridDim" : "blockDim");
}

/// Gives what types and the hardware ask of the values.
ExprId DescriptionReader::buildFamily() {
  LaunchFamily &Family = Result.Family;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Family.Grid[Axis] = variable(std::string("gridDim.") + "xyz"[Axis]);
    Family.Block[Axis] = variable(std::string("blockDim.") + "xyz"[Axis]);
  }
  Family.SharedBytes = variable("bytes of shared memory");
  ExprId Valid = Family.isValid(L, Details.MostThreads);
  for (const Field &F : K.Fields)
    Family.Fields.push_back(variable(F.Name));
  for (const Field &F : concat<const Field>(K.Fields, Details.Declared))
    if (auto It = Variables.find(F.Name);
        It != Variables.end() && F.Bytes <= 8) {
      Wide Low = F.IsSigned ? -pow2(8 * F.Bytes - 1) : 0;
      Valid =
          L.both(Valid, L.within(It->second, Low,
                                 F.IsPointer ? pow2(60)
                                             : Low + pow2(8 * F.Bytes) - 1));
    }
  for (auto [Index, O] : enumerate(K.Objects))
    if (auto It = Variables.find("bytes of " + O.Name);
        O.Kind == ObjectKind::Buffer && It != Variables.end())
      Family.Buffers[Index] = {L.constant(0), It->second};
  return Valid;
}

Expected<DescribedLaunch>
DescriptionReader::read(const std::vector<Statement> &Statements) {
  auto Lookup = [&](StringRef Name) { return valueOf(Name); };
  std::vector<ExprId> Premises(Statements.size());
  std::vector<std::tuple<ExprId, const char *, const Statement *>> Divisors;
  // Plain values first, so that the rest can use them.
  for (bool Plain : {true, false})
    for (auto [S, Premise] : zip(Statements, Premises)) {
      ExpressionParser P(S.Text, L, Lookup), Ahead = P;
      if (Plain !=
          (!Ahead.name().empty() && (Ahead.take("is") || Ahead.take("=")) &&
           none_of(Ahead.rest(), [](char C) { return isalpha(uint8_t(C)); })))
        continue;
      Premise = statement(P);
      P.take(".");
      if (!P.rest().empty())
        P.fail("expected a comma or the end of the line");
      if (P.ErrorAt)
        return errorAt(S, P.ErrorAt, P.Problem);
      for (auto [Divisor, At] : P.Divisors)
        Divisors.emplace_back(Divisor, At, &S);
    }

  ExprId Valid = buildFamily(), All = L.truth(true);
  for (ExprId Premise : Premises)
    All = L.both(All, Premise);
  Result.Family.Premise = L.both(Valid, All);
  for (auto [Divisor, At, S] : Divisors)
    if (L.asConstant(Divisor)
            ? L.asConstant(Divisor) < 1
            : !Models
                   .solve(L.both(Result.Family.Premise,
                                 L.atMost(Divisor, L.constant(0))))
                   .isImpossible())
      return errorAt(
          *S, At, "this divisor must be positive; say so in the description");
  // Anything at all follows from premises that no launch meets.
  Solution Example = Models.solve(Result.Family.Premise);
  if (Example || Statements.empty())
    return Result;
  if (!Example.isImpossible())
    return errorAt(Statements[0], Statements[0].Text.begin(),
                   "the solver found no launch that meets this description; "
                   "give more of it as numbers");
  // Reading fewer statements shows which one is the first too many.
  size_t Blamed = 0;
  for (; Blamed + 1 < Statements.size(); ++Blamed) {
    Expected<DescribedLaunch> Shorter =
        DescriptionReader(K, Details, L, Models)
            .read({Statements.begin(), Statements.begin() + Blamed + 1});
    if (!Shorter)
      return Shorter.takeError();
  }
  return errorAt(Statements[Blamed], Statements[Blamed].Text.begin(),
                 "no launch meets this: it contradicts what comes before it, a "
                 "parameter's type or "
                 "the limits of a launch");
}

} // namespace

Expected<DescribedLaunch> readDescription(ArrayRef<DescriptionLine> Lines,
                                          const Kernel &K,
                                          const KernelDetails &Details,
                                          Logic &L, ModelFinder &Models) {
  return DescriptionReader(K, Details, L, Models).read(statementsOf(Lines));
}

} // namespace gpubounds
