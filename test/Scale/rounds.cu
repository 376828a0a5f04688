// A round of allocating, freeing and launching costs about as much among many allocations as among
// few. A table of pointers that is built again each time makes it cost over 100 times as much.
// REQUIRES: double
// RUN: %build -O2 %s -o %t
// RUN: %t

#include "../Gpu/Inputs/Helpers.h"

#include <algorithm>
#include <ctime>

KERNEL follow(int **Slot) { ++**Slot; }

/// The least CPU time of several batches, since other load can only add to it.
double timeAmong(size_t Count, int **Slot) {
  static std::vector<int *> Live;
  while (Live.size() < Count)
    Live.push_back(zeros(4));
  clock_t Least = 0;
  for (int Batch = 0; Batch < 8; ++Batch) {
    clock_t Start = clock();
    for (int Round = 0; Round < 100; ++Round) {
      int *&Old = Live[rand() % Live.size()];
      OK(cudaFree(Old));
      Old = zeros(4);
      Live.push_back(zeros(4));
      follow<<<1, 1>>>(Slot);
    }
    Least = Batch ? std::min(Least, clock() - Start) : clock() - Start;
  }
  return Least;
}

int main() {
  int **Slot = slotWith(zeros(1));
  double Few = timeAmong(100, Slot), Many = timeAmong(50000, Slot);
  fprintf(stderr, "%.1f times as much\n", Many / Few);
  REQUIRE(Many < 8 * Few);
}
