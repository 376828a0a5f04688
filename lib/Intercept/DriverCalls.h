// Turns the arguments of the driver's launch calls into the runtime's request.
#pragma once

#include "Format/Abi.h"

namespace gpubounds::abi {

/// Laid out as CUlaunchConfig.
struct DriverConfig {
  Dim3 Grid, Block;
  U32 SharedBytes;
  void *Stream, *Attributes;
  U32 NumAttributes;
};

static inline Launch driverLaunch(const DriverConfig &C, void *Function,
                                  void **Arguments, void **Extra,
                                  bool IsCooperative = false) {
  return {
      Function,
      Arguments,
      {C.Grid, C.Block, C.SharedBytes, C.Stream, C.Attributes, C.NumAttributes},
      IsCooperative,
      /*IsThroughDriver=*/true,
      nullptr,
      Extra};
}

static inline void *streamOf(void *Stream, bool IsPerThread) {
  return !Stream && IsPerThread ? reinterpret_cast<void *>(2) : Stream;
}

} // namespace gpubounds::abi
