// Reductions over a warp, whose result every lane gets.

#ifndef GPUBOUNDS_TEST_BENCH_WARP_H
#define GPUBOUNDS_TEST_BENCH_WARP_H

namespace bench {

constexpr int WarpSize = 32;
constexpr unsigned AllLanes = 0xffffffff;

__device__ inline float warpSum(float Value) {
  for (int Offset = WarpSize / 2; Offset > 0; Offset /= 2)
    Value += __shfl_xor_sync(AllLanes, Value, Offset);
  return Value;
}

__device__ inline float warpMax(float Value) {
  for (int Offset = WarpSize / 2; Offset > 0; Offset /= 2)
    Value = fmaxf(Value, __shfl_xor_sync(AllLanes, Value, Offset));
  return Value;
}

} // namespace bench

#endif // GPUBOUNDS_TEST_BENCH_WARP_H
