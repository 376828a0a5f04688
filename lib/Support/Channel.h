// Messages between a worker process and its client: text ended by a NUL.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <sys/types.h>
#include <vector>

namespace gpubounds {

/// A worker process, with a socket for its stdin and stdout.
class Child {
public:
  Child() = default;
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { stop(); }

  /// Gives errno, or 0. A null \p Environment is this process's.
  int start(std::vector<std::string> Command, bool IsQuiet = false,
            char *const *Environment = nullptr);
  void stop();
  /// Negative if it is not running.
  int socket() const { return Socket; }

private:
  pid_t Process = -1;
  int Socket = -1;
};

/// Both give up after \p TimeoutMs without progress; -1 waits for ever.
bool sendMessage(int Socket, const std::string &Text, int TimeoutMs);
/// If it \p EndsAtClose, the message is all that the peer has written by then.
std::optional<std::string> receiveMessage(int Socket, int TimeoutMs,
                                          bool EndsAtClose = false);

} // namespace gpubounds
