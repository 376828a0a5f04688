// What device code means to nvcc and NVRTC, and clang's flags for the same.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpubounds {

/// What is not set follows --use_fast_math.
struct DeviceCode {
  bool IsFast = false;
  std::optional<bool> FlushesToZero, DividesExactly, RootsExactly;
  bool Fuses = true;

  /// For the device's compilation alone. Each is one word.
  std::vector<std::string> clangFlags() const;
  std::vector<std::string> ptxasFlags() const;
};

} // namespace gpubounds
