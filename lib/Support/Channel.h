// Messages between a worker process and its client: text ended by a NUL.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <sys/types.h>

namespace gpubounds {

/// A worker process, with a socket for its stdin and stdout.
class Child {
public:
  Child() = default;
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { stop(); }

  /// Gives errno, or 0.
  int start(std::string Path, bool IsQuiet = false);
  void stop();
  /// Negative if it is not running.
  int socket() const { return Socket; }

private:
  pid_t Process = -1;
  int Socket = -1;
};

/// Both give up after \p TimeoutMs without progress; -1 waits for ever.
bool sendMessage(int Socket, const std::string &Text, int TimeoutMs);
std::optional<std::string> receiveMessage(int Socket, int TimeoutMs);

} // namespace gpubounds
