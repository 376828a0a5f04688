// A checked copy fuses the products that its original fuses, and no others.
// DEFINE: %{flags} =
// DEFINE: %{check} = %cuda %{flags} --cuda-device-only -S %s -o %t.ptx && \
// DEFINE:   %python %S/../Support/fusions.py %t.ptx | FileCheck %s --match-full-lines
// REDEFINE: %{flags} = -O1
// RUN: %{check}
// REDEFINE: %{flags} = -O3 -gline-tables-only
// RUN: %{check}

// Nothing is fused against the user's wish.
// RUN: %cuda -O2 -ffp-contract=off --cuda-device-only -S %s -o %t.ptx
// RUN: %python %S/../Support/fusions.py %t.ptx | FileCheck %s --check-prefix=OFF
// OFF: mix: rounds 3, 5{{$}}

#define KERNEL(Name)                                                           \
  extern "C" __global__ void Name(float *Y, const float *X, const int *Index)
#define MIX(A, B) A * 3 + B * 5
#define NEAR X[threadIdx.x]
#define FAR X[Index[threadIdx.x]]
#define NEXT X[Index[threadIdx.x + 1]]

// Checks turn the operands of these sums around.
// CHECK-DAG: mix: fuses 3
KERNEL(mix) { Y[threadIdx.x] = FAR * 3 + NEXT * 5; }
// CHECK-DAG: macro: fuses 3
KERNEL(macro) { Y[threadIdx.x] = MIX(FAR, NEXT); }

// A check comes between a product that has two uses and its sum.
// CHECK-DAG: stored: fuses 3
KERNEL(stored) {
  float Product = NEAR * 3;
  Y[Index[threadIdx.x]] = Product;
  Y[threadIdx.x] = X[threadIdx.x + 1] + Product;
}

// Fusing the first sum leaves the product with one use.
// CHECK-DAG: apart: fuses 3 and adds
KERNEL(apart) {
  float Product = FAR * 3;
  if (Product + X[0] > 4)
    Y[threadIdx.x] = Product - X[1];
}

// A fast copy makes a phi of the first product.
// CHECK-DAG: loop: rounds 5
KERNEL(loop) {
  float Sum = 0;
  for (int I = Index[0]; I < Index[1]; ++I)
    Sum += X[Index[I]] * 3 + X[I] * 5;
  Y[threadIdx.x] = Sum;
}

// The exact copy makes the first product again wherever it is entered.
// CHECK-DAG: entered: fuses 3 and adds
KERNEL(entered) {
  float Sum = 0;
  for (unsigned I = 0; I < 6; ++I)
    Sum += X[I] * 3 - X[Index[I]] * X[Index[Index[I]]];
  Y[threadIdx.x] = Sum;
}

// Only the copies inline this function.
// CHECK-DAG: caller: fuses nothing, but a copy fuses 3
extern "C" __device__ __noinline__ float called(const float *X, const int *Index) {
  return FAR * 3 + NEXT * 5;
}
KERNEL(caller) { Y[threadIdx.x] = called(X, Index); }

// expf ends in a product that has no contract flag.
// CHECK-DAG: exponential: fuses {{[0-9e., -]+}} a register and adds
KERNEL(exponential) {
  float Power = expf(NEAR);
  Y[Index[threadIdx.x]] = Power;
  Y[threadIdx.x] = X[threadIdx.x + 1] + Power;
}
