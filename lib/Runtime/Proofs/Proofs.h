// The proofs that are made while the program runs: what is known, in memory and
// on disk, and the thread that has the solver find more.
#pragma once

#include "Runtime/Proofs/LaunchProver.h"
#include "Support/DiskCache.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <set>

namespace gpubounds {

class Proofs {
public:
  struct Settings {
    std::string WorkerPath;
    DiskCache Cache;
    std::string DumpFolder; ///< For each query, if it is not empty.
    bool Waits;
  };
  /// One list of a kernel's obligations.
  struct Goal;

  explicit Proofs(Settings Chosen) : Chosen(std::move(Chosen)) {}

  /// Null if \p Conditions is empty. The obligations must never be freed.
  Goal *goal(const LaunchObligations &All,
             const std::vector<ExprId> &Conditions);
  static const std::vector<Parameter> &parametersOf(const Goal &G);

  /// If it is not known yet, it is asked for.
  bool isProved(Goal &G, const std::vector<Wide> &Values);
  /// Rises when a launch that kept its checks should ask again.
  uint64_t epoch() const { return Epoch.load(std::memory_order_acquire); }
  /// This always waits for the solver.
  std::vector<CertainFault>
  certainFaults(const Kernel &K,
                const std::function<Wide(Input)> &Launch) const;

private:
  struct Request {
    Goal *Of;
    std::vector<Wide> Values;
    std::promise<bool> Holds{};
  };

  SolverOptions solverOptions() const;
  bool startThread();
  void work();
  bool answer(const Request &R, Solver &Z3);
  void learn(Goal &G, Family Proved);

  Settings Chosen;
  std::mutex Lock;
  std::condition_variable HasWork;
  std::map<const std::vector<ExprId> *, std::shared_ptr<Goal>> Goals;
  std::deque<Request> Queue;
  std::atomic<uint64_t> Epoch{0};
  bool IsWorking = false;
  bool HasTurnedAway = false; ///< A launch has found the queue full.
};

/// Starts a thread that takes none of the program's signals.
bool startQuietThread(void *(*Run)(void *), void *Argument);

} // namespace gpubounds
