// Messages between the solver's client and its worker: text ended by a NUL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpubounds {

/// Both give up after \p TimeoutMs without progress; -1 waits for ever.
bool sendMessage(int Socket, const std::string &Text, int TimeoutMs);
std::optional<std::string> receiveMessage(int Socket, int TimeoutMs);

} // namespace gpubounds
