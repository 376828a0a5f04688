// Writes whole messages at a time, past any lock of stdio's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpubounds {

/// Control characters are replaced, so that users' text cannot drive a
/// terminal. On one, the first \p RedBytes are in colour. False if not all is
/// written.
bool print(const std::string &Text, int File = 2, size_t RedBytes = 0);
/// For when gpubounds itself cannot do its work.
void warn(const std::string &Text);
/// For settings that cannot be followed. If there is a problem, it prints each
/// and ends the process.
void refuseToRun(const std::vector<std::string> &Problems);

/// "0x7f00".
std::string hex(uint64_t Number);

} // namespace gpubounds
