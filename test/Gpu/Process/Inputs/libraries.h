#pragma once

#include <cstddef>
#include <cstdint>

/// In the order of cuBLASLt's attributes.
struct Layout {
  int64_t Type, Order, Rows, Columns, Leading, Count = 1, Stride = 0, Plane = 0,
                                               BatchMode = 0;
};

struct Ranks {
  int Count, Own;
};
