// The process in which Z3 runs.
#pragma once

#include <string>

namespace gpubounds {

/// Answers the requests that arrive on \p Socket until it closes.
void serveSolver(int Socket);

std::string z3Version();

} // namespace gpubounds
