// The client of the Z3 worker. Z3 can ignore its own time limit, and clang has
// a copy of it loaded already, so it runs in a process that can be killed.
#pragma once

#include "Support/Channel.h"
#include "Support/Expr.h"

#include <algorithm>
#include <chrono>
#include <unordered_map>

namespace gpubounds {

struct SolverOptions {
  std::string WorkerPath;
  /// Z3's deterministic measure of work, for one query.
  unsigned ResourceLimit = 200000;
  /// The backstop, for when Z3 overlooks that limit.
  unsigned TimeoutMs = 20000;
  /// Keeps the worker, and the loader if it finds no Z3, off stderr.
  bool IsQuiet = false;
  /// If it is not empty, each query and its answer go to PREFIX.HASH.smt2.
  std::string DumpPrefix;
};

struct Answer {
  enum Status : uint8_t { Unsat, Sat, Unknown } Result = Unknown;
  /// When satisfiable, the value of each wanted term.
  std::vector<Wide> Values;
};

class Solver {
public:
  explicit Solver(SolverOptions Options) : Options(std::move(Options)) {}

  /// \p Query holds SMT-LIB declarations and assertions over integers.
  /// \p Wanted names constants that it declares.
  Answer check(const std::string &Query,
               const std::vector<std::string> &Wanted = {});

  /// Forgets all answers. Once \p Budget has passed, every new one is Unknown.
  void beginTask(std::chrono::seconds Budget) {
    Answers.clear();
    Deadline = std::chrono::steady_clock::now() + Budget;
    StartsLeft = std::max(StartsLeft, 1U);
  }
  bool isOutOfTime() const {
    return Deadline && std::chrono::steady_clock::now() > *Deadline;
  }

  /// A query that Z3 gives up on takes a hundred times as long as most. After
  /// the first, this leaves each a tenth of the resource limit.
  void bePatientOnce() { IsPatientOnce = true; }

  void dumpTo(std::string Prefix) { Options.DumpPrefix = std::move(Prefix); }
  /// How many queries Z3 has answered so.
  unsigned count(Answer::Status Result) const { return Counts[Result]; }

  /// What went wrong with the worker and how to mend it, or nothing.
  const std::string &problem() const { return Problem; }

private:
  std::optional<std::string> ask(const std::string &Request);

  void dump(const std::string &Query, const std::string &Reply);

  SolverOptions Options;
  unsigned Counts[Answer::Unknown + 1] = {};
  std::unordered_map<std::string, Answer> Answers;
  std::string Problem;
  std::optional<std::chrono::steady_clock::time_point> Deadline;
  Child Worker;
  unsigned StartsLeft = 2;
  bool IsPatientOnce = false;
};

/// An integer as SMT-LIB spells it.
std::string smtNumber(Wide Value);

} // namespace gpubounds
