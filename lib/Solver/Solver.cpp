#include "Solver/Solver.h"
#include "Support/Hash.h"

#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

namespace gpubounds {

std::string smtNumber(Wide Value) {
  return Value < 0 ? "(- " + toString(Value).substr(1) + ")" : toString(Value);
}

std::optional<std::string> Solver::ask(const std::string &Request) {
  if (isOutOfTime())
    return std::nullopt;
  if (Worker.socket() < 0) {
    if (!StartsLeft)
      return std::nullopt;
    --StartsLeft;
    if (int Error = Worker.start({Options.WorkerPath}, Options.IsQuiet)) {
      StartsLeft = 0;
      Problem = "cannot run the solver " + Options.WorkerPath + " (" +
                std::strerror(Error) +
                "); reinstall gpubounds, or name the solver with -mllvm "
                "-gpubounds-solver=PATH";
      return std::nullopt;
    }
  }
  if (sendMessage(Worker.socket(), Request, Options.TimeoutMs))
    if (auto Reply = receiveMessage(Worker.socket(), Options.TimeoutMs))
      return Reply;
  Worker.stop();
  Problem = "the solver " + Options.WorkerPath +
            " died or stopped answering; run it with --version to test it, or "
            "raise -mllvm -gpubounds-solver-timeout";
  return std::nullopt;
}

/// A reply is "unsat", "unknown", "error ...", or "sat" and then the values in
/// decimal.
static std::optional<Answer> parseReply(const std::string &Reply,
                                        size_t NumWanted) {
  if (Reply == "unsat")
    return Answer{Answer::Unsat, {}};
  if (Reply == "unknown" || Reply.rfind("error ", 0) == 0)
    return Answer();
  std::istringstream Words(Reply);
  std::string Word;
  if (!(Words >> Word) || Word != "sat")
    return {};
  Answer Result{Answer::Sat, {}};
  while (Words >> Word) {
    bool Negative = Word.front() == '-';
    if (Word.find_first_not_of("0123456789", Negative) != std::string::npos)
      return {};
    if (Word.size() > 37)
      return Answer();
    Wide Value = 0;
    for (char Digit : Word.substr(Negative))
      Value = Value * 10 + (Digit - '0');
    Result.Values.push_back(Negative ? -Value : Value);
  }
  if (Result.Values.size() != NumWanted)
    return std::nullopt;
  return Result;
}

void Solver::dump(const std::string &Query, const std::string &Reply) {
  std::string Path =
      Options.DumpPrefix + "." + std::to_string(hash(Query)) + ".smt2";
  if (!(std::ofstream(Path)
        << "; " << Reply.substr(0, Reply.find_first_of(" \n")) << "\n"
        << Query << "\n(check-sat)\n"
        << std::flush))
    Problem = "cannot write " + Path + ": " + std::strerror(errno);
}

Answer Solver::check(const std::string &Query,
                     const std::vector<std::string> &Wanted) {
  std::string Request;
  for (const std::string &Name : Wanted)
    Request += " " + Name;
  Request += "\n" + Query;
  auto [It, IsNew] = Answers.try_emplace(Request);
  std::optional<std::string> Reply =
      IsNew ? ask(std::to_string(Options.ResourceLimit) + Request)
            : std::nullopt;
  if (IsNew && !Options.DumpPrefix.empty())
    dump(Query, Reply.value_or("unanswered"));
  if (!Reply)
    return It->second;
  if (std::optional<Answer> Parsed = parseReply(*Reply, Wanted.size())) {
    It->second = std::move(*Parsed);
    ++Counts[It->second.Result];
    if (*Reply == "unknown" && std::exchange(IsPatientOnce, false))
      Options.ResourceLimit /= 10;
  } else {
    Worker.stop();
    Problem = "the solver " + Options.WorkerPath +
              " gives answers that make no sense; reinstall gpubounds, or "
              "correct -mllvm -gpubounds-solver=PATH";
  }
  return It->second;
}

} // namespace gpubounds
