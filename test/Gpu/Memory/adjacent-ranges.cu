// Registrations or reservations that lie end to end may be one array.
// RUN: %build -O2 %s -o %t %if gpu %{ -DRESERVES -L%toolkit/lib64/stubs -lcuda %}
// RUN: %t registrations 2>&1 | count 0
// RUN: not %t pastTheRegistrations 2>&1 | FileCheck %s -DAT=3072
// RUN: %if gpu %{ %t reservations 2>&1 | count 0 %}
// RUN: %if gpu %{ not %t pastTheReservations 2>&1 | FileCheck %s -DAT=16777216 %}
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel put(
// CHECK: wrote element [[AT]] of Y
// RUN: %t fillsRegistrations 2>&1 | count 0
// RUN: not %t overfillsRegistrations 2>&1 | FileCheck %s --check-prefix=FILL
// FILL: gpubounds: out-of-bounds write of 4 bytes in kernel fill(
// FILL: wrote element 3072 of Y

// A graph learns of a new piece from the hooks, or else by asking at each replay.
// RUN: not %t replays 2>&1 | FileCheck %s -DAT=3072
// RUN: %if gpu %{ not %gpubounds run %t replays 2>&1 | FileCheck %s -DAT=3072 %}

#include "../Inputs/Graphs.h"

#include <cuda.h>

KERNEL put(int *Y, const int *Index) { Y[*Index] = 7; }

constexpr int InPage = 1024;
alignas(4096) int Pages[4 * InPage];

void registerPage(int Number) {
  OK(cudaHostRegister(Pages + Number * InPage, 4096, cudaHostRegisterMapped));
}

// The last piece comes after a launch with the same arguments.
void registrations() {
  int *Index = slotWith(InPage + 1);
  registerPage(0), registerPage(1);
  put<<<1, 1>>>(Pages + InPage + 5, slotWith(-10));
  for (int Round = 0; Round < 2; ++Round) {
    put<<<1, 1>>>(Pages, Index);
    finish();
    if (!Round)
      registerPage(2);
    int Last = 3 * InPage - 1;
    OK(cudaMemcpy(Index, &Last, sizeof Last, cudaMemcpyHostToDevice));
  }
  REQUIRE(Pages[InPage - 5] == 7 && Pages[InPage + 1] == 7 &&
          Pages[3 * InPage - 1] == 7);
}

void pastTheRegistrations() {
  registerPage(0), registerPage(1), registerPage(2);
  put<<<1, 1>>>(Pages, slotWith(3 * InPage));
}

void replays() {
  int *Index = slotWith(0);
  registerPage(0);
  OK(cudaStreamCreate(&Stream));
  cudaGraphExec_t Exec =
      instantiate(capture([&] { put<<<1, 1, 0, Stream>>>(Pages, Index); }));
  auto PutAt = [&](int At) {
    OK(cudaMemcpy(Index, &At, sizeof At, cudaMemcpyHostToDevice));
    finish();
    run(Exec);
  };
  for (int Page = 0; Page < 3; ++Page) {
    if (Page)
      registerPage(Page);
    PutAt(Page * InPage + 1);
    REQUIRE(Pages[Page * InPage + 1] == 7);
  }
  PutAt(3 * InPage);
}

// A contract is held to the same joined range as a check.
KERNEL fill(int *Y, int Count) {
  if (int I = GLOBAL_ID; I < Count)
    Y[I] = 7;
}
void fillThreePages(int Count) {
  registerPage(0), registerPage(1), registerPage(2);
  fill<<<Count / 64 + 1, 64>>>(Pages, opaque(Count));
  finish();
  REQUIRE(Pages[3 * InPage - 1] == 7);
}
void fillsRegistrations() { fillThreePages(3 * InPage); }
void overfillsRegistrations() { fillThreePages(3 * InPage + 1); }

constexpr size_t Half = 32 << 20;
constexpr int InBoth = 2 * Half / sizeof(int);

int *reserveTwice() {
  CUdeviceptr Start = 0;
#ifdef RESERVES
  CUmemAllocationProp Kind{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemAccessDesc Access{Kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  REQUIRE(!cuMemAddressReserve(&Start, 3 * Half, 0, 0, 0) &&
          !cuMemAddressFree(Start, 3 * Half));
  for (CUdeviceptr Wanted : {Start, Start + Half}) {
    CUdeviceptr Given = 0;
    CUmemGenericAllocationHandle Memory;
    REQUIRE(!cuMemAddressReserve(&Given, Half, 0, Wanted, 0) &&
            Given == Wanted);
    REQUIRE(!cuMemCreate(&Memory, Half, &Kind, 0) &&
            !cuMemMap(Given, Half, 0, Memory, 0) &&
            !cuMemSetAccess(Given, Half, &Access, 1));
  }
#endif
  return reinterpret_cast<int *>(Start);
}

void reservations() {
  int *Index = slotWith(InBoth - 1), *Y = reserveTwice();
  put<<<1, 1>>>(Y, Index);
  REQUIRE(fetch(Y + InBoth - 1) == 7);
}

void pastTheReservations() {
  int *Index = slotWith(InBoth);
  put<<<1, 1>>>(reserveTwice(), Index);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments,
                      {SCENARIO(registrations), SCENARIO(pastTheRegistrations),
                       SCENARIO(replays),
                       SCENARIO(fillsRegistrations), SCENARIO(overfillsRegistrations),
                       SCENARIO(reservations), SCENARIO(pastTheReservations)});
}
