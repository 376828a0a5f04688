#include "Solver/Solver.h"
#include "Solver/Channel.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <spawn.h>
#include <sstream>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpubounds {

std::string smtNumber(Wide Value) {
  return Value < 0 ? "(- " + toString(Value).substr(1) + ")" : toString(Value);
}

bool Solver::start() {
  int Pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Pair) != 0) {
    Problem = std::string("cannot talk to the solver: ") + std::strerror(errno);
    return false;
  }
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Pair[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&Actions, Pair[1], STDOUT_FILENO);
  char *Arguments[] = {Options.WorkerPath.data(), nullptr};
  int Error =
      posix_spawn(&Worker, Arguments[0], &Actions, nullptr, Arguments, environ);
  posix_spawn_file_actions_destroy(&Actions);
  close(Pair[1]);
  Socket = Pair[0];
  if (Error) {
    Worker = -1;
    StartsLeft = 0;
    stop();
    Problem = "cannot run the solver " + Options.WorkerPath + " (" +
              std::strerror(Error) +
              "); reinstall gpubounds, or name the solver with -mllvm "
              "-gpubounds-solver=PATH";
  }
  return !Error;
}

void Solver::stop() {
  if (Socket >= 0)
    close(Socket);
  if (Worker > 0) {
    kill(Worker, SIGKILL);
    while (waitpid(Worker, nullptr, 0) < 0 && errno == EINTR)
      ;
  }
  Worker = Socket = -1;
}

std::optional<std::string> Solver::ask(const std::string &Request) {
  if (Worker < 0) {
    if (!StartsLeft)
      return std::nullopt;
    --StartsLeft;
    if (!start())
      return std::nullopt;
  }
  if (sendMessage(Socket, Request, Options.TimeoutMs))
    if (auto Reply = receiveMessage(Socket, Options.TimeoutMs))
      return Reply;
  stop();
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

Answer Solver::check(const std::string &Query,
                     const std::vector<std::string> &Wanted) {
  std::string Request = std::to_string(Options.ResourceLimit);
  for (const std::string &Name : Wanted)
    Request += " " + Name;
  Request += "\n" + Query;
  auto [It, IsNew] = Answers.try_emplace(Request);
  std::optional<std::string> Reply = IsNew ? ask(Request) : std::nullopt;
  if (!Reply)
    return It->second;
  if (std::optional<Answer> Parsed = parseReply(*Reply, Wanted.size())) {
    It->second = std::move(*Parsed);
  } else {
    stop();
    Problem = "the solver " + Options.WorkerPath +
              " gives answers that make no sense; reinstall gpubounds, or "
              "correct -mllvm -gpubounds-solver=PATH";
  }
  return It->second;
}

} // namespace gpubounds
