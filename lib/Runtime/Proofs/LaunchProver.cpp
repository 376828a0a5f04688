#include "Runtime/Proofs/LaunchProver.h"
#include "Format/Window.h"
#include "Runtime/Proofs/Specialiser.h"

#include <algorithm>

namespace gpubounds {
namespace {

constexpr int MostQueries = 2000;
constexpr Wide LastPower = 63;

/// The question for one family, or for one round of one of its loops.
class Question {
public:
  Question(const ExprList &Exprs, const std::vector<Parameter> &Parameters,
           const Family &Launches, std::optional<uint32_t> Loop, Wide Round)
      : Parameters(Parameters), Launches(Launches), Loop(Loop), Round(Round),
        Rewrite(L, Exprs, [this](Input In) { return valueOf(In); }) {}

  bool isImpossible(ExprId Condition, Solver &Z3, int &QueriesLeft) {
    std::optional<ExprId> Bad = Rewrite(Condition);
    return Bad && ModelFinder(L, Z3, QueriesLeft)
                      .solve(L.both(Premise, *Bad))
                      .isImpossible();
  }

private:
  Specialiser::Sum variable(Input In, Interval Within) {
    ExprId Id = L.input(In);
    Premise = L.both(Premise, L.plus(Id, -*Within.Low));
    if (Within.High)
      Premise = L.both(Premise, L.atMost(Id, L.constant(*Within.High)));
    return Rewrite.variable(Id, Within);
  }

  /// For room this is the least that there is, and for a grid the most.
  Specialiser::Sum parameter(Input In) {
    size_t I = std::find_if(Parameters.begin(), Parameters.end(),
                            [&](const Parameter &P) {
                              return P.Source.Kind == In.Kind &&
                                     P.Source.Index == In.Index;
                            }) -
               Parameters.begin();
    Specialiser::Sum Base = Specialiser::constant(Launches.Base[I]);
    // The kernel's own fields are all replaced, so the name is free.
    return Launches.Step[I]
               ? Rewrite.add(
                     Base, variable({InputKind::Field, 0}, {0, Launches.Last}),
                     Launches.Step[I])
               : Base;
  }

  Specialiser::Sum valueOf(Input In) {
    switch (In.Kind) {
    case InputKind::Symbol:
      return Rewrite.variable(L.input(In), {});
    case InputKind::Counter:
      return variable(In, In.Index != Loop    ? Interval{0}
                          : Round < LastPower ? Interval{Round, Round}
                                              : Interval{Round});
    case InputKind::ThreadIdx:
    case InputKind::BlockIdx: {
      Specialiser::Sum Size =
          parameter({In.Kind == InputKind::BlockIdx ? InputKind::GridDim
                                                    : InputKind::BlockDim,
                     In.Index});
      Specialiser::Sum Index =
          variable(In, {0, Size.Within.High.value_or(pow2(32)) - 1});
      Premise = L.both(Premise, L.less(L.input(In), Rewrite.lower(Size)));
      return Index;
    }
    default:
      return parameter(In);
    }
  }

  const std::vector<Parameter> &Parameters;
  const Family &Launches;
  std::optional<uint32_t> Loop;
  Wide Round;
  Logic L;
  ExprId Premise = L.truth(true);
  Specialiser Rewrite;
};

/// The last loop in \p Root that doubles or halves. Its rounds are few, and
/// each is linear.
std::optional<uint32_t> geometricLoop(const ExprList &Exprs, ExprId Root) {
  std::vector<bool> IsUsed(Root + 1);
  IsUsed[Root] = true;
  for (size_t Id = Root + 1; Id--;) {
    const Expr &E = Exprs[Id];
    for (unsigned I = 0; IsUsed[Id] && I < numOperands(E.Operation); ++I)
      IsUsed[E.Operands[I]] = true;
    if (const Expr &Power = Exprs[E.Operands[0]];
        IsUsed[Id] && E.Operation == Op::Pow2 && Power.Operation == Op::Input &&
        Power.Source.Kind == InputKind::Counter)
      return Power.Source.Index;
  }
  return std::nullopt;
}

} // namespace

bool proveFamily(const ExprList &Exprs, const std::vector<ExprId> &Conditions,
                 const std::vector<Parameter> &Parameters,
                 const Family &Launches, Solver &Z3) {
  int QueriesLeft = MostQueries;
  for (ExprId Condition : Conditions) {
    std::optional<uint32_t> Loop = geometricLoop(Exprs, Condition);
    for (Wide Round = 0; Round <= (Loop ? LastPower : 0); ++Round)
      if (!Question(Exprs, Parameters, Launches, Loop, Round)
               .isImpossible(Condition, Z3, QueriesLeft))
        return false;
  }
  return true;
}

std::vector<CertainFault>
findCertainFaults(const Kernel &K, const std::function<Wide(Input)> &Launch,
                  Solver &Z3) {
  Logic L;
  auto Fixed = [&](InputKind Kind, uint32_t Index) {
    return L.constant(Launch({Kind, Index}));
  };
  Rewriter Here(L, K.Model, [&](Input In) {
    if (In.Kind == InputKind::GlobalIdx)
      return L.add(L.mul(L.input({InputKind::BlockIdx, In.Index}),
                         Fixed(InputKind::BlockDim, In.Index)),
                   L.input({InputKind::ThreadIdx, In.Index}));
    bool Varies = In.Kind == InputKind::ThreadIdx ||
                  In.Kind == InputKind::BlockIdx ||
                  In.Kind == InputKind::Counter;
    return Varies ? L.input(In) : Fixed(In.Kind, In.Index);
  });
  ExprId Exists = L.truth(true);
  for (uint32_t Axis = 0; Axis < 3; ++Axis)
    Exists = L.all({Exists,
                    L.within(L.input({InputKind::ThreadIdx, Axis}), 0,
                             Launch({InputKind::BlockDim, Axis}) - 1),
                    L.within(L.input({InputKind::BlockIdx, Axis}), 0,
                             Launch({InputKind::GridDim, Axis}) - 1)});

  int QueriesLeft = MostQueries;
  ModelFinder Models(L, Z3, QueriesLeft);
  std::vector<CertainFault> Faults;
  for (size_t I = 0; I < K.Sites.size(); ++I) {
    const std::optional<SiteModel> &M = K.Sites[I].Model;
    if (!M || K.Objects[M->Object].Kind == ObjectKind::Null)
      continue;
    ExprId Offset = Here(M->Offset);
    Rewriter AtLaunch(L, L.all(),
                      [&](Input In) { return Fixed(In.Kind, In.Index); });
    Window<ExprId> Room = windowOf(K.Objects[M->Object], M->Object, L);
    Room.Before = AtLaunch(Room.Before), Room.After = AtLaunch(Room.After);
    auto [Below, Above] = slacksIn(Room, Offset, L.constant(M->Bytes), L);
    if (Solution Found = Models.solve(L.all(
            {Exists, Here(M->MustReach), L.within(Offset, -pow2(60), pow2(60)),
             L.negate(L.both(Below, Above))})))
      Faults.push_back({I, Found.Values, Found.Values.valueOf(L, Offset)});
  }
  return Faults;
}

} // namespace gpubounds
