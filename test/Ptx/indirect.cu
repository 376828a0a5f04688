// Pointers that take a detour in nvcc's code keep their objects.
// REQUIRES: nvcc
// RUN: %toolkit/bin/nvcc -O3 -ptx -lineinfo -arch=sm_90 %s -o %t.ptx
// RUN: %lift --print=nothing -pass-remarks=gpubounds %t.ptx k 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=unchecked --implicit-check-not='looked up'

// An address that is put together from halves is no offset from a number.
// RUN: %lift --print=nothing -pass-remarks=gpubounds %t.ptx halves 2>&1 | grep 'write of 1 byte .* looked up'

// Whether a parameter in a sum is the pointer is left to the launch.
// RUN: %lift %t.ptx packed | grep -F '(ptr %0, ptr "gpubounds-guessed-at-0" %1)'

// PTX may divide by zero, which can give more than the dividend.
// RUN: %lift --print=ptx %t.ptx divides | FileCheck %s --check-prefix=ZERO
// ZERO:      .entry __gpubounds_residual
// ZERO:      div.u32
// ZERO:      setp.{{..}}.u32 {{.*}}, 25{{[56]}};

extern "C" __global__ void k(int *Chosen, int *Aligned, int *Out, size_t By) {
  __shared__ int Even[32], Odd[32];
  unsigned I = threadIdx.x;
  int *Table[2] = {Even + I, Odd + 1};
  // CHECK-DAG: indirect.cu:[[@LINE+1]]:{{.*}} checked: atomic update of 4 bytes in {{k::(Even|Odd) or k::(Even|Odd)}}
  atomicAdd(Table[I % 2], 1);
  __syncthreads();
  // CHECK-DAG: indirect.cu:[[@LINE+1]]:{{.*}} read of 4 bytes in {{parameter 1 or k::Odd|k::Odd or parameter 1}}
  int Sum = (I < By ? Chosen + 1 : Odd)[(I - 5) & 31];
  size_t Address = size_t(Aligned) + (I == 3 ? 0 : By * 4);
  // CHECK-DAG: indirect.cu:[[@LINE+1]]:{{.*}} read of 4 bytes in parameter 2
  Sum += reinterpret_cast<int *>(Address / 4 * 4)[I];
  size_t Shared = size_t(Even);
  // CHECK-DAG: indirect.cu:[[@LINE+1]]:{{.*}} read of 4 bytes in k::Even
  *Out = Sum + reinterpret_cast<int *>(I < 7 ? Shared & -4 : (Shared + By) & -8)[I];
}

extern "C" __global__ void halves(int *Rows, size_t By) {
  size_t First = __shfl_sync(~0U, size_t(Rows + threadIdx.x), 0);
  reinterpret_cast<char *>(First)[By] = 1;
}

extern "C" __global__ void packed(const size_t *Table, size_t By) {
  reinterpret_cast<char *>(*Table >> 16)[By] = 1;
}

__device__ int Counts[256];
extern "C" __global__ void divides(const unsigned char *In, const unsigned *By) {
  unsigned Index;
  asm("div.u32 %0, %1, %2;" : "=r"(Index) : "r"(unsigned(*In)), "r"(*By));
  Counts[Index] = 1;
}
