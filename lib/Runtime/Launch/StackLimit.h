// A context's stack limit, which variants may need raised. Each byte of it is
// taken for every thread that the GPU can hold, and a change waits for the GPU.
#pragma once

#include "Runtime/Driver.h"

namespace gpubounds {

/// Its context must be current for each call.
class StackLimit {
public:
  struct Need {
    size_t Extra = 0; ///< Beyond what the program asked for.
    size_t Frame = 0; ///< In all.
  };

  explicit StackLimit(const Driver &Cuda) : Cuda(Cuda) {}

  /// The limit as the program knows it.
  size_t asked();
  bool has(Need N);
  /// For a moment at which the program expects that it may wait. It says
  /// whether it raised the limit.
  bool reserve(Need N);
  /// The program has just set the limit, and so waited.
  void setByProgram();
  /// Gives back what was reserved, and says whether there was any.
  bool release();

private:
  void refresh();
  size_t limitFor(Need N) const { return std::max(Asked + N.Extra, N.Frame); }

  const Driver &Cuda;
  std::mutex Lock;
  size_t Asked = 0, Granted = 0;
  Need Wanted;
};

} // namespace gpubounds
