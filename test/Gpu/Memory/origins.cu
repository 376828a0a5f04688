// A pointer is judged against the buffer, or the part, that the host made it from.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0:summary=1 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 -g -w -I%prefix/include %s -o %t && %{check}
// RUN: %build -O2 -w -I%prefix/include %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <algorithm>
#include <gpubounds/gpubounds.h>

// CHECK: the right ones are over

// Each has a line of its own, since a line is reported once.
#define PUTS(Name) KERNEL Name(int *Y, const int *Index) { Y[*Index] = 1; }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel direct(
// CHECK:   Y: points at byte {{[0-9]+}} of 4000 bytes
PUTS(direct)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel wrapped(
// CHECK:   Y: points at byte {{[0-9]+}} of 4000 bytes
PUTS(wrapped)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel listed(
// CHECK:   Y: points at byte {{[0-9]+}} of 4000 bytes
PUTS(listed)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel pointedTo(
PUTS(pointedTo)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel inPart(
// CHECK:   wrote element 10 of Y, which has 10 (0 bytes past the end); the host gave only that part of its buffer
PUTS(inPart)
// CHECK: gpubounds: out-of-bounds part of 4004 bytes in GPUBOUNDS_PART
// CHECK:   origins.cu:
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel beforeStart(
// CHECK:   wrote element -1 of Y
PUTS(beforeStart)
PUTS(right)

int *shifted(int *Y, long By) { return Y + By; }
void launch(int *Y, const int *Index) { wrapped<<<1, 1>>>(Y + 1, Index); }

void launchAll(int Over) {
  int *Y = zeros(1000), *Next = zeros(4000), *Zero = slotWith(0), *Ten = slotWith(10);
  // As a number, so that it is not seen to be a distance.
  long Far = Over ? opaque(Next - Y) + 5 : 5;
  direct<<<1, 1>>>(Y + Far, Zero), finish();
  launch(shifted(Y, Far), Zero), finish();
  int *Moved = Y;
  Moved += Far;
  void *Arguments[] = {&Moved, &Zero};
  OK(cudaLaunchKernel(reinterpret_cast<void *>(listed), 1, 1, Arguments)), finish();
  opaque(&pointedTo)<<<1, 1>>>(Y + Far, Zero), finish();

  int *Whole = GPUBOUNDS_PART(Y, 1), *&Alias = Whole;
  Alias = Y;
  right<<<1, 1>>>(Whole, Ten), finish();

  // The same values, so only the part tells the launches apart.
  for (int Count : {11, 11 - Over})
    inPart<<<1, 1>>>(GPUBOUNDS_PART(Y, Count), Ten), finish();
  right<<<1, 1>>>(GPUBOUNDS_PART(Y, 1000 + Over), Ten), finish();

  // Buffers of this size have no border.
  int *Low = zeros(1 << 18), *High = zeros(1 << 18);
  beforeStart<<<1, 1>>>(High > Low ? High : Low, slotWith(-Over)), finish();
  right<<<1, 1>>>(std::min(Low, High) + (1 << 18), slotWith(-1)), finish();

  right<<<1, 1>>>(Next - Far, slotWith<int>(Far)), finish();
  long Distance = Next - Y;
  right<<<1, 1>>>(Y + Distance + 3, Ten), finish();
  // CHECK: gpubounds summary:
  // CHECK: pointers that were allowed more than their own buffer: 2 slack
  right<<<1, 1>>>(untraced(Next - 1), Ten), finish();
}

int main() {
  launchAll(opaque(0));
  fputs("the right ones are over\n", stderr);
  launchAll(opaque(1));
}
