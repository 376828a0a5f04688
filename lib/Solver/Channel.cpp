#include "Solver/Channel.h"

#include <cerrno>
#include <poll.h>
#include <sys/socket.h>

namespace gpubounds {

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

std::optional<std::string> receiveMessage(int Socket, int TimeoutMs) {
  constexpr size_t LongestMessage = size_t(64) << 20;
  std::string Text;
  char Chunk[16384];
  while (Text.size() < LongestMessage && waitFor(Socket, POLLIN, TimeoutMs)) {
    ssize_t Got = recv(Socket, Chunk, sizeof Chunk, 0);
    if (isTransient(Got))
      continue;
    if (Got <= 0)
      break;
    Text.append(Chunk, Got);
    if (Text.back() == '\0') {
      Text.pop_back();
      return Text;
    }
  }
  return std::nullopt;
}

} // namespace gpubounds
