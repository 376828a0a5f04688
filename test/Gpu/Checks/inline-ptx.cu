// Inline PTX on global memory, in forms that the double knows too.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

KERNEL assembly(int Which, unsigned *Y, int I, int IsOn) {
  unsigned Value = 0;
  switch (Which) {
  // CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel assembly(
  // CHECK-NEXT:   inline-ptx.cu:[[@LINE+2]]:
  // CHECK-NEXT:   read element 4 of Y, which has 4
  case 0: asm volatile("ld.global.u32 %0, [%1];" : "=r"(Value) : "l"(Y + I)); break;
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes
  // CHECK:        wrote element 4 of Y, which has 4
  case 1: asm volatile("st.global.u32 [%0+4], %1;" ::"l"(Y + I - 1), "r"(Value)); break;
  // CHECK:      gpubounds: out-of-bounds atomic update of 4 bytes
  case 2: asm volatile("red.global.add.u32 [%0], %1;" ::"l"(size_t(Y + I)), "r"(1)); break;
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes
  // CHECK:        wrote element 4 of Y, which has 4
  case 3: asm volatile("{.reg .pred p; setp.ne.b32 p, %1, 0; @p st.global.u32 [%0], 1;}" ::"l"(Y + I), "r"(IsOn)); break;
  }
}

void forms() {
  assembly<<<1, 1>>>(3, zeros<unsigned>(4), opaque(100), 0);
  for (int I : {3, 4})
    for (int Which = 0; Which < 4; ++Which) {
      assembly<<<1, 1>>>(opaque(Which), zeros<unsigned>(4), opaque(I), 1);
      finish();
    }
}

// CHECK: reached the end
int main() {
  forms();
  fputs("reached the end\n", stderr);
}
