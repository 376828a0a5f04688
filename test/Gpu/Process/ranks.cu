// Reports carry rank and host, and merging them puts the first fault first.
// RUN: rm -rf %t && mkdir -p %t/logs && cd %t
// RUN: %build -O2 %s -o program
// DEFINE: %{run} = GPUBOUNDS_OPTIONS=json_path=logs/run not ./program
// RUN: env OMPI_COMM_WORLD_RANK=7 RANK=3 %{run} late 2>&1 | FileCheck %s --check-prefix=ONE
// ONE: in rank 3 on {{.+}}
// RUN: env OMPI_COMM_WORLD_RANK=0 %{run} early
// RUN: env PMI_RANK=1 %{run} early
// RUN: env RANK=admiral SLURM_PROCID=2 %{run} early
// RUN: env SLURM_PROCID=5 %{run} early
// RUN: not %gpubounds report logs | FileCheck %s
// CHECK: in kernel inLateLine(
// CHECK:   in 1 process (rank 3)
// CHECK: in kernel inEarlyLine(
// CHECK:   in rank 0 on
// CHECK:   in 4 processes (ranks 0-2, 5)

// RUN: env -u RANK not ./program early 2>&1 | FileCheck %s --check-prefix=ALONE --implicit-check-not='in rank'
// ALONE: gpubounds: out-of-bounds

#include "../Inputs/Helpers.h"

KERNEL inEarlyLine(int *Y) { Y[threadIdx.x] = 1; }
KERNEL inLateLine(int *Y) { Y[threadIdx.x] = 2; }

void early() { inEarlyLine<<<1, 2>>>(zeros(1)); }
void late() { inLateLine<<<1, 2>>>(zeros(1)); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(early), SCENARIO(late)});
}
