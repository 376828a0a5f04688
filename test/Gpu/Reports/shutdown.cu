// CUDA is used after it has shut down. Only an option makes gpubounds speak of it.
// RUN: %build -O2 %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: not --crash %t crash 2>&1 | FileCheck %s --allow-empty --check-prefix=SILENT
// RUN: env GPUBOUNDS_OPTIONS=explain_shutdown=1 %t 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: env GPUBOUNDS_OPTIONS=explain_shutdown=1 not --crash %t crash 2>&1 | FileCheck %s --check-prefix=CRASH

// SILENT-NOT: gpubounds
// CALL:      gpubounds shutdown: cudaFree was called after CUDA had shut down
// CALL-NEXT:   called at {{.*}}shutdown.cu:[[@LINE+16]]
// CALL:        a problem of shutdown order, not a kernel's fault
// CALL-NOT:  gpubounds
// CRASH:     gpubounds shutdown: the program crashed after CUDA had shut down

#include "../Inputs/Helpers.h"

#include <csignal>

KERNEL touch(int *Y, const int *Index) { Y[*Index] = 1; }

static struct Handle {
  ~Handle() {
    // As a library does that follows a pointer into what CUDA has released.
    if (Crashes)
      raise(SIGSEGV);
    cudaFree(Scratch);
    touch<<<1, 1>>>(Scratch, Scratch);
    cudaMemset(Scratch, 0, 4);
  }
  int *Scratch;
  bool Crashes;
} Library;

int main(int Count, char **) {
  Library.Scratch = zeros(2), Library.Crashes = Count > 1;
  touch<<<1, 1>>>(Library.Scratch, Library.Scratch);
  finish();
}
