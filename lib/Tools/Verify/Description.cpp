#include "Tools/Verify/Description.h"
#include "Tools/Verify/Expressions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace gpubounds {
namespace {

struct Statement {
  const DescriptionLine *Line;
  StringRef Text;
};

std::vector<Statement> statementsOf(ArrayRef<DescriptionLine> Lines) {
  std::vector<Statement> All;
  for (const DescriptionLine &Line : Lines)
    for (StringRef One : statementsIn(Line.Text))
      All.push_back({&Line, One});
  return All;
}

Error errorAt(const Statement &S, const char *At, const Twine &Problem) {
  return S.Line->errorAt(At - S.Line->Text.data(), Problem);
}

class DescriptionReader {
public:
  DescriptionReader(const Kernel &K, const KernelDetails &Details,
                    const Names &Known, Logic &L, ModelFinder &Models)
      : K(K), Details(Details), Known(Known), L(L), Models(Models) {}

  Expected<DescribedLaunch> read(const std::vector<Statement> &Statements);

private:
  ExprId variable(StringRef Name);
  ExprId define(StringRef Name, ExprId Value);
  ExprId statement(ExpressionParser &P);
  ExprId extent(ExpressionParser &P, StringRef Variable);
  ExprId holds(ExpressionParser &P, StringRef Pointer);
  /// Of what \p Pointer holds, or with none, of shared memory.
  ExprId bytes(ExpressionParser &P, StringRef Pointer);
  ExprId buildFamily();

  const Kernel &K;
  const KernelDetails &Details;
  const Names &Known;
  Logic &L;
  ModelFinder &Models;
  DescribedLaunch Result;
  StringMap<ExprId> Variables;
  uint32_t NumSymbols = 0;
};

ExprId DescriptionReader::variable(StringRef Name) {
  auto [It, IsNew] = Variables.try_emplace(Name);
  if (IsNew)
    It->second = L.input({InputKind::Symbol, NumSymbols++});
  return It->second;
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
  bool IsList = Ahead.take("(") &&
                (Ahead.number(),
                 Ahead.take(",") || P.rest().starts_with_insensitive("dim3"));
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

ExprId DescriptionReader::bytes(ExpressionParser &P, StringRef Pointer) {
  uint64_t ElementBytes = Known.elementBytes(Pointer);
  uint64_t Default = Pointer.empty() ? 1 : ElementBytes;
  ExpressionParser::Value Count = P.quantity();
  StringRef Unit = P.rest().rtrim(" .`");
  uint64_t Size = Known.bytesOfUnit(Unit);
  if (Unit.empty())
    Size = Count.SizePower == 1 ? 1 : Count.SizePower < 1 ? Default : 0;
  else if (is_contained({"element", "elements"}, Unit.lower()))
    Size = ElementBytes;
  if (!Size)
    P.fail(
        ElementBytes || Pointer.empty()
            ? "expected a unit of known size, such as bytes, floats or elements"
            : "expected a unit of known size, such as bytes or floats; the "
              "type of its elements is not known");
  P.skipRest();
  return L.mul(Count.Numerator, L.constant(Size));
}

ExprId DescriptionReader::holds(ExpressionParser &P, StringRef Pointer) {
  if (ExpressionParser Ahead = P; Ahead.take("at") && Ahead.take("least"))
    P.take("at"), P.take("least");
  bool IsUsed = any_of(K.Objects, [&](const Object &O) {
    return O.Kind == ObjectKind::Buffer && O.Name == Pointer;
  });
  // The kernel never goes through this pointer, so its elements do not matter.
  ExprId Bytes = IsUsed ? bytes(P, Pointer) : P.number();
  if (!IsUsed)
    P.typeName();
  return L.both(define(("bytes of " + Pointer).str(), Bytes),
                L.within(Bytes, 0, pow2(60)));
}

ExprId DescriptionReader::statement(ExpressionParser &P) {
  ExpressionParser Ahead = P;
  StringRef Subject = Ahead.name();
  const Field *F = Known.field(Subject);
  std::string Part = Subject.lower();
  bool Holds = Ahead.take("holds");
  if (!Holds && !Ahead.take("is") && !Ahead.take("==") && !Ahead.take("="))
    return P.condition();
  bool IsPointer = F && (F->IsPointer ||
                         (Known.mayBePointer(*F) &&
                          (Holds || isNull(ExpressionParser(Ahead).name()))));
  if (F)
    Subject = F->Name;
  if (Holds && Part != "shared" && !IsPointer)
    P.fail("'" + Subject + "' is not a pointer parameter of the kernel" +
           (Known.isLifted() && !F
                ? "; PTX has no names, so give them by --parameters"
                : ""));
  if (F && !IsPointer) {
    if (ExprId Value = Ahead.number();
        !Ahead.rest().empty() || !L.asConstant(Value))
      return P.condition();
  } else if (F ? !Holds && !(Ahead.takeNull() && Ahead.rest().trim('.').empty())
               : !is_contained({"grid", "block", "shared"}, Part)) {
    return P.condition();
  }
  P.name();
  (void)(P.take("holds") || P.take("is") || P.take("==") || P.take("="));
  if (F && !IsPointer)
    return define(Subject, P.number());
  if (F && Holds)
    return L.both(holds(P, Subject), L.plus(variable(Subject), -1));
  if (F) {
    P.takeNull();
    return L.both(define(Subject, L.constant(0)),
                  define(("bytes of " + Subject).str(), L.constant(0)));
  }
  (Part == "grid"    ? Result.HasGrid
   : Part == "block" ? Result.HasBlock
                     : Result.HasShared) = true;
  return Part == "shared" ? define("bytes of shared memory", bytes(P, ""))
                          : extent(P, Part == "grid" ? "gridDim" : "blockDim");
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
  auto Lookup = [&](StringRef Name) { return variable(Name); };
  std::vector<ExprId> Premises(Statements.size());
  std::vector<std::tuple<ExprId, const char *, const Statement *>> Divisors;
  // Plain values first, so that the rest can use them.
  for (bool Plain : {true, false})
    for (auto [S, Premise] : zip(Statements, Premises)) {
      if (StringRef Odd = S.Text.drop_while([](char C) { return isASCII(C); });
          !Odd.empty())
        return errorAt(S, Odd.begin(),
                       "this character is not ASCII; retype it");
      ExpressionParser P(S.Text, L, Known, Lookup), Ahead = P;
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
        DescriptionReader(K, Details, Known, L, Models)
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
                                          const Names &Known, Logic &L,
                                          ModelFinder &Models) {
  return DescriptionReader(K, Details, Known, L, Models)
      .read(statementsOf(Lines));
}

} // namespace gpubounds
