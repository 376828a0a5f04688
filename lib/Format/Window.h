// What "in bounds" means. Proofs, models and checks each work in numbers of
// their own, so this takes an algebra for them. Logic is one.
#pragma once

#include "Format/Descriptor.h"

#include <array>
#include <cassert>

namespace gpubounds {

/// The bytes from Start - Before up to Start + After.
template <class Number> struct Window {
  Number Start, Before, After;
};

/// That of the object \p O, number \p Index, from where the kernel enters it.
template <class Algebra>
auto windowOf(const Object &O, uint32_t Index, Algebra &N) {
  assert(isSizedAtLaunch(O.Kind) && "only the GPU knows its size");
  auto Zero = N.constant(0);
  Window<decltype(Zero)> W{Zero, Zero, N.constant(O.Bytes)};
  if (O.Kind == ObjectKind::Buffer) {
    W.Before = N.input({InputKind::BytesBefore, Index});
    W.After = N.input({InputKind::BytesAfter, Index});
  } else if (O.Kind == ObjectKind::DynamicShared) {
    W.After = N.input({InputKind::DynamicShared, 0});
  }
  return W;
}

/// The room that an access leaves at each end of \p W. It lies inside if
/// neither is negative.
template <class Number, class Algebra>
std::array<Number, 2> slacksIn(const Window<Number> &W, const Number &Offset,
                               const Number &Length, Algebra &N) {
  Number Into = N.sub(Offset, W.Start);
  return {N.add(Into, W.Before), N.sub(W.After, N.add(Into, Length))};
}

} // namespace gpubounds
