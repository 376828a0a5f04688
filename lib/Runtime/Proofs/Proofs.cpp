#include "Runtime/Proofs/Proofs.h"
#include "Format/Encoding.h"

#include <algorithm>
#include <csignal>
#include <pthread.h>
#include <utility>

namespace gpubounds {

constexpr size_t LongestQueue = 16, MostFamilies = 128, MostRemembered = 1024;
/// A kernel that fails this often in a row is not worth more questions.
constexpr unsigned MostFailures = 8;
/// Nor is one that uses up its time this often, even if launches would wait.
constexpr unsigned MostTimeouts = 2;
constexpr std::chrono::seconds TimePerTask(5), TimePerLine(1);

struct Proofs::Goal {
  const LaunchObligations &All;
  const std::vector<ExprId> &Conditions;
  std::vector<Parameter> Parameters;

  std::once_flag ReadOnce;
  std::string Key;
  std::vector<Family> Families; ///< Newest first.
  std::set<std::vector<Wide>> Asked;
  unsigned NumTimeouts = 0, NumVainLines = 0;
  std::map<uint64_t, unsigned> Failures;

  /// They are counted apart for each set of pointers that are null.
  unsigned &numFailures(const std::vector<Wide> &Values) {
    uint64_t Nulls = 0;
    for (size_t I = 0; I < Values.size(); ++I)
      if (Parameters[I].Source.Kind == InputKind::Skew)
        Nulls = Nulls << 1 | (Values[I] < 0);
    return Failures[Nulls];
  }

  bool covers(const std::vector<Wide> &Values) const {
    return std::any_of(Families.begin(), Families.end(), [&](const Family &F) {
      return F.covers(Parameters, Values);
    });
  }
};

Proofs::Goal *Proofs::goal(const LaunchObligations &All,
                           const std::vector<ExprId> &Conditions) {
  if (Conditions.empty())
    return nullptr;
  std::lock_guard Locked(Lock);
  std::shared_ptr<Goal> &Known = Goals[&Conditions];
  if (!Known)
    Known.reset(new Goal{All, Conditions,
                         gpubounds::parametersOf(All.Exprs, Conditions)});
  return Known.get();
}

const std::vector<Parameter> &Proofs::parametersOf(const Goal &G) {
  return G.Parameters;
}

SolverOptions Proofs::solverOptions() const {
  constexpr unsigned ResourceLimit = 2000000, TimeoutMs = 5000;
  return {Chosen.WorkerPath, ResourceLimit, TimeoutMs, /*IsQuiet=*/true,
          Chosen.DumpFolder.empty() ? "" : Chosen.DumpFolder + "/launch"};
}

bool Proofs::isProved(Goal &G, const std::vector<Wide> &Values) {
  std::call_once(G.ReadOnce, [&] {
    G.Key = encode(LaunchObligations{G.All.Exprs, G.Conditions, {}});
    G.Families = decodeFamilies(Chosen.Cache.get(G.Key).value_or(""),
                                G.Parameters.size());
  });
  std::unique_lock Locked(Lock);
  if (G.covers(Values))
    return true;
  if (G.Asked.count(Values) || G.NumTimeouts >= MostTimeouts ||
      (!Chosen.Waits && G.numFailures(Values) >= MostFailures))
    return false;
  if (!Chosen.Waits && Queue.size() == LongestQueue) {
    HasTurnedAway = true;
    return false;
  }
  if (G.Asked.size() == MostRemembered)
    G.Asked.clear();
  G.Asked.insert(Values);
  IsWorking = IsWorking || startThread();
  if (!IsWorking)
    return false;
  std::future<bool> Holds =
      Queue.emplace_back(Request{&G, Values}).Holds.get_future();
  HasWork.notify_one();
  Locked.unlock();
  return Chosen.Waits && Holds.get();
}

bool startQuietThread(void *(*Run)(void *), void *Argument) {
  sigset_t All, Old;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Old);
  pthread_t Thread;
  bool HasStarted = pthread_create(&Thread, nullptr, Run, Argument) == 0;
  if (HasStarted)
    pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Old, nullptr);
  return HasStarted;
}

bool Proofs::startThread() {
  return startQuietThread(
      [](void *Self) -> void * {
        static_cast<Proofs *>(Self)->work();
        return nullptr;
      },
      this);
}

/// It ends, and its worker with it, once it is idle: a program may wait for all
/// of its children.
void Proofs::work() {
  Solver Z3(solverOptions());
  std::unique_lock Locked(Lock);
  while (HasWork.wait_for(Locked, std::chrono::milliseconds(200),
                          [&] { return !Queue.empty(); })) {
    Request Next = std::move(Queue.front());
    Queue.pop_front();
    bool IsKnown = Next.Of->covers(Next.Values);
    Locked.unlock();
    Next.Holds.set_value(IsKnown || answer(Next, Z3));
    Locked.lock();
    // A graph, or a launch that is repeated, would not ask again by itself.
    if (Queue.empty() && std::exchange(HasTurnedAway, false))
      ++Epoch;
  }
  IsWorking = false;
  Locked.unlock();
}

void Proofs::learn(Goal &G, Family Proved) {
  // Another process may have learnt more. If two write at once, one's is lost.
  std::vector<Family> Stored =
      decodeFamilies(Chosen.Cache.get(G.Key).value_or(""), G.Parameters.size());
  auto Add = [&](std::vector<Family> &Families) {
    Families.erase(std::remove_if(Families.begin(), Families.end(),
                                  [&](const Family &F) {
                                    return !F.Last &&
                                           Proved.covers(G.Parameters, F.Base);
                                  }),
                   Families.end());
    Families.insert(Families.begin(), Proved);
    Families.resize(std::min(Families.size(), MostFamilies));
  };
  Add(Stored);
  Chosen.Cache.put(G.Key, encode(Stored));
  std::lock_guard Locked(Lock);
  Add(G.Families);
  ++Epoch;
}

bool Proofs::answer(const Request &R, Solver &Z3) {
  Z3.beginTask(TimePerTask);
  Goal &G = *R.Of;
  auto Prove = [&](const Family &F) {
    return proveFamily(G.All.Exprs, G.Conditions, G.Parameters, F, Z3);
  };
  Family Own = Family::single(R.Values);
  if (std::vector<Family> Wider = familiesAround(G.Parameters, R.Values);
      !Wider.empty() && Prove(Wider.back())) {
    // Z3 may give up on any, so the one that is kept is one that it has proved.
    Own = Wider.back();
    for (size_t Low = 0, High = Wider.size() - 1; Low < High;)
      if (size_t Middle = (Low + High) / 2; Prove(Wider[Middle]))
        Own = Wider[High = Middle];
      else
        Low = Middle + 1;
  }
  bool Holds = Own.Base != R.Values || Prove(Own);

  std::unique_lock Locked(Lock);
  unsigned &Failed = G.numFailures(R.Values);
  Failed = Holds ? 0 : Failed + 1;
  G.NumTimeouts = Holds ? 0 : G.NumTimeouts + Z3.isOutOfTime();
  if (!Holds)
    return false;
  G.Asked.erase(R.Values);
  auto Earlier = std::find_if(G.Families.begin(), G.Families.end(),
                              [](const Family &F) { return !F.Last; });
  std::vector<Family> Lines;
  if (Earlier != G.Families.end() && G.NumVainLines < MostFailures &&
      std::none_of(
          G.Families.begin(), G.Families.end(),
          [&](const Family &F) {
            return F.hasShapeOf(G.Parameters, R.Values);
          }))
    Lines = familiesThrough(G.Parameters, Earlier->Base, Own.Base);
  Locked.unlock();

  learn(G, Own);
  // Two shapes may have nothing in common, and launches are in the queue.
  if (!Chosen.Waits)
    Z3.beginTask(TimePerLine);
  if (auto Line = std::find_if(Lines.begin(), Lines.end(), Prove);
      Line != Lines.end()) {
    learn(G, *Line);
  } else if (!Lines.empty()) {
    Locked.lock();
    ++G.NumVainLines;
  }
  return true;
}

std::vector<CertainFault>
Proofs::certainFaults(const Kernel &K,
                      const std::function<Wide(Input)> &Launch) const {
  Solver Z3(solverOptions());
  Z3.beginTask(TimePerTask);
  return findCertainFaults(K, Launch, Z3);
}

} // namespace gpubounds
