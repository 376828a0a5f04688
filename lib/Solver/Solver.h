// The client of the Z3 worker. Z3 can ignore its own time limit, and clang has
// a copy of it loaded already, so it runs in a process that can be killed.
#pragma once

#include "Contract/Expr.h"

#include <sys/types.h>
#include <unordered_map>

namespace gpubounds {

struct SolverOptions {
  std::string WorkerPath;
  /// Z3's deterministic measure of work, for one query.
  unsigned ResourceLimit = 200000;
  /// The backstop, for when Z3 overlooks that limit.
  unsigned TimeoutMs = 20000;
};

struct Answer {
  enum Status : uint8_t { Unsat, Sat, Unknown } Result = Unknown;
  /// When satisfiable, the value of each wanted term.
  std::vector<Wide> Values;
};

class Solver {
public:
  explicit Solver(SolverOptions Options) : Options(std::move(Options)) {}
  Solver(const Solver &) = delete;
  Solver &operator=(const Solver &) = delete;
  ~Solver() { stop(); }

  /// \p Query holds SMT-LIB declarations and assertions over integers.
  /// \p Wanted names constants that it declares.
  Answer check(const std::string &Query,
               const std::vector<std::string> &Wanted = {});

  /// What went wrong with the worker and how to mend it, or nothing.
  const std::string &problem() const { return Problem; }

private:
  bool start();
  void stop();
  std::optional<std::string> ask(const std::string &Request);

  SolverOptions Options;
  std::unordered_map<std::string, Answer> Answers;
  std::string Problem;
  pid_t Worker = -1;
  int Socket = -1;
  unsigned StartsLeft = 2;
};

/// An integer as SMT-LIB spells it.
std::string smtNumber(Wide Value);

} // namespace gpubounds
