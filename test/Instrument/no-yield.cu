// ptxas keeps uniform registers live across a call, though a callee that yields lets other threads overwrite them.
// It has a function yield for an atomic or a strong read, so the functions that a right kernel calls have none.
// RUN: %cuda -O2 --cuda-device-only -S %s -o %t.ptx
// RUN: sed -nE '/^\.func.*__gpubounds_(inspect|find_alternative|look_up|is_freed)\($/,/^}/p' %t.ptx \
// RUN:   | FileCheck %s --implicit-check-not=ld.volatile --implicit-check-not=atom. --implicit-check-not=ld.global.cg
// CHECK-DAG: __gpubounds_inspect(
// CHECK-DAG: __gpubounds_look_up(
// CHECK-DAG: __gpubounds_is_freed(

__global__ void follow(int **Slot) {
  int *Block = static_cast<int *>(malloc(8));
  if (**Slot)
    free(Block);
  Block[**Slot] = 1;
}
