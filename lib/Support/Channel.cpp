#include "Support/Channel.h"

#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpubounds {

int Child::start(std::vector<std::string> Command, bool IsQuiet,
                 char *const *Environment) {
  int Pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Pair) != 0)
    return errno;
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Pair[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&Actions, Pair[1], STDOUT_FILENO);
  if (IsQuiet)
    posix_spawn_file_actions_addopen(&Actions, STDERR_FILENO, "/dev/null",
                                     O_WRONLY, 0);
#if __GLIBC_PREREQ(2, 34)
  // The worker must not hold the program's pipes and sockets open.
  posix_spawn_file_actions_addclosefrom_np(&Actions, STDERR_FILENO + 1);
#endif
  std::vector<char *> Arguments(Command.size() + 1);
  for (size_t I = 0; I < Command.size(); ++I)
    Arguments[I] = Command[I].data();
  int Error =
      posix_spawnp(&Process, Arguments[0], &Actions, nullptr, Arguments.data(),
                   Environment ? Environment : environ);
  posix_spawn_file_actions_destroy(&Actions);
  close(Pair[1]);
  Socket = Pair[0];
  if (Error) {
    Process = -1;
    stop();
  }
  return Error;
}

void Child::stop() {
  // The program may have reaped it, and its number may then be another's.
  if (Process > 0 && waitpid(Process, nullptr, WNOHANG) == 0) {
    kill(Process, SIGKILL);
    while (waitpid(Process, nullptr, 0) < 0 && errno == EINTR)
      ;
  }
  if (Socket >= 0)
    close(Socket);
  Process = Socket = -1;
}

static bool waitFor(int Socket, short Event, int TimeoutMs) {
  pollfd Wanted{Socket, Event, 0};
  int Ready;
  do
    Ready = poll(&Wanted, 1, TimeoutMs);
  while (Ready < 0 && errno == EINTR);
  return Ready > 0;
}

static bool isTransient(ssize_t Result) {
  return Result < 0 && (errno == EINTR || errno == EAGAIN);
}

bool sendMessage(int Socket, const std::string &Text, int TimeoutMs) {
  std::string_view Rest(Text.c_str(), Text.size() + 1);
  while (!Rest.empty()) {
    // A dead peer must not raise SIGPIPE in the compiler.
    ssize_t Sent =
        send(Socket, Rest.data(), Rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (Sent > 0)
      Rest.remove_prefix(Sent);
    else if (!isTransient(Sent) || !waitFor(Socket, POLLOUT, TimeoutMs))
      return false;
  }
  return true;
}

std::optional<std::string> receiveMessage(int Socket, int TimeoutMs,
                                          bool EndsAtClose) {
  constexpr size_t LongestMessage = size_t(64) << 20;
  std::string Text;
  char Chunk[16384];
  while (Text.size() < LongestMessage && waitFor(Socket, POLLIN, TimeoutMs)) {
    ssize_t Got = recv(Socket, Chunk, sizeof Chunk, 0);
    if (isTransient(Got))
      continue;
    if (Got <= 0)
      return EndsAtClose ? std::optional(Text) : std::nullopt;
    Text.append(Chunk, Got);
    if (Text.back() == '\0') {
      Text.pop_back();
      return Text;
    }
  }
  return std::nullopt;
}

} // namespace gpubounds
