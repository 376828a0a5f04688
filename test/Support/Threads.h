// Runs a grid on the calling host thread: one block at a time, and each GPU
// thread as a fiber that runs until it ends or must wait.
#pragma once

#include "Context.h"

#include <cstdint>

namespace cudadouble {

struct Shape {
  dim3 Grid, Block;
  size_t DynamicShared;
};

using KernelEntry = void (*)(const char *Parameters);

/// Returns the fault that ended the grid, if one did.
cudaError_t runGrid(KernelEntry Entry, const char *Parameters, const Shape &S);

/// Blocks never overlap in time, so they all use this one shared memory.
constexpr size_t SharedWindowSize = 64 << 20;
char *sharedWindow();
bool isLocalAddress(const void *Address);

// The rest is for the running GPU thread to call.

struct Position {
  Shape Launch;
  uint3 Block, Thread;
  unsigned Lane, Warp;
};
const Position &position();

struct BarrierResult {
  unsigned Arrived, True;
};
BarrierResult blockBarrier(unsigned Id, bool Predicate);

struct WarpResult {
  uint32_t Lanes;         ///< Those that took part.
  const uint64_t *Values; ///< By lane; valid until this thread next waits.
};
WarpResult warpExchange(uint32_t Mask, uint64_t Value);
/// The lanes that reach Site together.
uint32_t convergedLanes(const void *Site);

void yieldThread();
[[noreturn]] void exitThread();
[[noreturn]] void failGrid(cudaError_t Error);

} // namespace cudadouble
