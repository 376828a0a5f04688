// Writes to stderr, whole messages at a time and past any lock of stdio's.
#pragma once

#include <string>

namespace gpubounds {

void print(const std::string &Text);
/// For when gpubounds itself cannot do its work.
void warn(const std::string &Text);

} // namespace gpubounds
