#pragma once

#include "Support/Expr.h"

namespace gpubounds {

/// A missing end is unbounded.
struct Interval {
  std::optional<Wide> Low, High;

  bool isWithin(Wide Least, Wide Most) const {
    return Low && High && *Low >= Least && *High <= Most;
  }
};

} // namespace gpubounds
