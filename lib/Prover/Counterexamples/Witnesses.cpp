// To show that every launch faults, one names the faulting thread as a function
// of the launch: "thread n - 1, in round k". A wrong guess only covers fewer
// launches.
#include "Prover/Counterexamples/FaultFinder.h"

#include <algorithm>

namespace gpubounds {

constexpr size_t MostCandidates = 24, MostTries = 20000;

std::optional<ExprId>
FaultFinder::guessWitness(const Site &S, const std::vector<Assignment> &Seen) {
  // What is chosen: each axis's global index, and the loop counters in use.
  Instance Free = *instantiate(S);
  ExprList Faults = L.extract(L.both(Free.Must, Free.IsOutside));
  std::vector<Input> Choices;
  for (uint32_t Axis = 0; Axis < 3; ++Axis)
    if (L.asConstant(L.mul(Launches.Grid[Axis], Launches.Block[Axis])) != 1)
      Choices.push_back({InputKind::GlobalIdx, Axis});
  size_t NumAxes = Choices.size();
  for (const Expr &E : Faults)
    if (E.Operation == Op::Input && E.Source.Kind == InputKind::Counter)
      Choices.push_back(E.Source);

  std::vector<ExprId> Pool{L.constant(0)};
  auto Offer = [&](ExprId Id) {
    if (Pool.size() < MostCandidates &&
        !std::count(Pool.begin(), Pool.end(), Id))
      Pool.push_back(Id);
  };
  ExprId Threads = L.mul(Launches.Grid[0], Launches.Block[0]);
  std::vector<ExprId> Limits;
  for (size_t I = 0; I < K.Fields.size(); ++I)
    if (!K.Fields[I].IsPointer)
      Limits.insert(Limits.end(),
                    {L.plus(Launches.Fields[I], -1), Launches.Fields[I]});
  for (ExprId Limit : Limits)
    Offer(Limit);
  for (size_t I = 0; I < NumAxes; ++I) {
    uint32_t Axis = Choices[I].Index;
    Offer(L.plus(L.mul(Launches.Grid[Axis], Launches.Block[Axis]), -1));
    Offer(L.plus(Launches.Block[Axis], -1));
  }
  for (ExprId Limit : Limits)
    for (Op Part : {Op::Mod, Op::Div}) // Of a grid-stride loop.
      Offer(L.make(Part, Limit, Threads));
  for (ExprId Limit : Limits)
    Offer(L.plus(Limit, -2));

  // Try them on the numbers, the newest launch first.
  std::vector<std::vector<Wide>> Values(Seen.size());
  std::vector<Triple> Blocks(Seen.size());
  for (size_t At = 0; At < Seen.size(); ++At) {
    for (ExprId Id : Pool)
      Values[At].push_back(Seen[At].valueOf(L, Id));
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Blocks[At][Axis] = Seen[At].valueOf(L, Launches.Block[Axis]);
  }
  std::vector<size_t> Picked(Choices.size()), Best;
  auto PickFor = [&](const std::vector<size_t> &Picks, Input In) {
    InputKind Kind =
        In.Kind == InputKind::Counter ? In.Kind : InputKind::GlobalIdx;
    for (size_t I = 0; I < Choices.size(); ++I)
      if (Choices[I].Kind == Kind && Choices[I].Index == In.Index)
        return Picks[I];
    return size_t(0);
  };
  std::vector<Wide> Scratch;
  auto FaultsIn = [&](size_t At) {
    auto Read = [&](Input In) {
      if (In.Kind == InputKind::Symbol)
        return Seen[At].at(In);
      Wide Chosen = Values[At][PickFor(Picked, In)];
      if (In.Kind == InputKind::GlobalIdx || In.Kind == InputKind::Counter)
        return Chosen;
      return *apply(In.Kind == InputKind::BlockIdx ? Op::Div : Op::Mod, Chosen,
                    Blocks[At][In.Index]);
    };
    return evaluate(Faults, Read, Scratch) >= 0;
  };
  size_t BestScore = 0;
  for (size_t Try = 0; Try < MostTries && BestScore < Seen.size(); ++Try) {
    size_t Score = 0;
    while (Score < Seen.size() && FaultsIn(Seen.size() - 1 - Score))
      ++Score;
    if (Score > BestScore)
      BestScore = Score, Best = Picked;
    size_t Digit = 0;
    for (; Digit < Picked.size() && ++Picked[Digit] == Pool.size(); ++Digit)
      Picked[Digit] = 0;
    if (Digit == Picked.size())
      break;
  }
  if (!BestScore)
    return std::nullopt;

  auto Thread = [&](Input In) {
    ExprId Chosen = Pool[PickFor(Best, In)];
    if (In.Kind == InputKind::GlobalIdx || In.Kind == InputKind::Counter)
      return Chosen;
    return L.make(In.Kind == InputKind::BlockIdx ? Op::Div : Op::Mod, Chosen,
                  Launches.Block[In.Index]);
  };
  Instance Guessed = *instantiate(S, Thread, /*AssumeNoWrap=*/true);
  return L.all({Guessed.Must, Guessed.IsOutside, Guessed.NoWrap});
}

} // namespace gpubounds
