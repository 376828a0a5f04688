// Lists of texts, as workers and the cache hold them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpubounds {

using Texts = std::vector<std::string>;

/// The result has no NUL.
std::string pack(const std::vector<Texts> &Lists);
std::optional<std::vector<Texts>> unpack(std::string_view Packed);

} // namespace gpubounds
