// Under gpubounds run, a kernel that nothing is known of is named when it faults.
// REQUIRES: gpu
// RUN: %plain_build -O1 -Xarch_host -g %s -o %t %driver
// RUN: rm -rf %t.folder && mkdir %t.folder && cd %t.folder
// DEFINE: %{run} = timeout 60 %gpubounds run -- %t
// DEFINE: %{check} = FileCheck %s --implicit-check-not=harmless --implicit-check-not=failed: --check-prefix

#include "../Inputs/Helpers.h"

#include <cassert>
#include <cuda.h>
#include <unistd.h>

constexpr long Far = 1l << 34;

struct Pair {
  int *Y;
  long At;
};

KERNEL harmless(int *Y) { Y[threadIdx.x] = 1; }
KERNEL load(int *Y, Pair From) {
  if (blockIdx.x == 2 && threadIdx.x == 40)
    *Y = From.Y[From.At];
}
KERNEL store(int *Y, long At) { Y[At] = 1; }
KERNEL demand(int Count) { assert(Count > 0); }
KERNEL trap() { __builtin_trap(); }

// RUN: not %{run} named 2>&1 | %{check}=NAMED
// NAMED:      gpubounds: unchecked-fault that no check caught: CUDA_ERROR_ILLEGAL_ADDRESS in kernel load(int*, Pair)
// NAMED-NEXT:   the kernel was launched from {{.*}}closed-kernels.cu.tmp, and ran unchecked, as it was not built with gpubounds
// NAMED-NEXT:   it stopped in the warp of thread (40,0,0) of block (2,0,0) at byte 0x
// NAMED-NEXT:   launched as <<<3, 64>>>
// NAMED-NEXT:     #0 named() at {{.*}}closed-kernels.cu:[[@LINE+8]]
// NAMED:        parameter 1: 256 bytes on device 0, allocated
// NAMED:        parameter 2, at its byte 0: points at byte 8 of 40 bytes on device 0, allocated
// NAMED:        is only the messenger
void named() {
  int *Y = zeros(64), *X = zeros(10);
  harmless<<<1, 64>>>(Y);
  load<<<3, 64>>>(Y, {X, 1});
  load<<<3, 64>>>(Y, {X + 2, Far});
  load<<<3, 64>>>(Y, {X, 2});
  harmless<<<1, 64>>>(Y);
  cudaDeviceSynchronize();
}

// A store's kernel may have ended by the time that the GPU stops.
// RUN: not %{run} freed 2>&1 | %{check}=FREED
// FREED: in kernel store(int*, long)
// FREED:   #0 freed() at {{.*}}closed-kernels.cu:[[@LINE+8]]
// FREED: parameter 1: 134217728 bytes on device 0, allocated
// FREED: freed by cuMemFree
// FREED:   freed() at {{.*}}closed-kernels.cu:[[@LINE+4]]
void freed() {
  int *Y = zeros(64), *Gone = zeros(1 << 25);
  store<<<1, 1>>>(Y, 0);
  OK(cudaFree(Gone));
  store<<<1, 1>>>(Gone, 1 << 24);
  store<<<1, 1>>>(Y, 1);
  cudaDeviceSynchronize();
}

// RUN: not %{run} unmapped 2>&1 | %{check}=UNMAPPED
// UNMAPPED: in kernel store(int*, long)
// UNMAPPED: parameter 1: 2097152 bytes on device 0, allocated
// UNMAPPED: freed by cuMemUnmap
void unmapped() {
  constexpr size_t Bytes = 2 << 20;
  CUdeviceptr Start;
  CUmemGenericAllocationHandle Memory;
  CUmemAllocationProp Kind{CU_MEM_ALLOCATION_TYPE_PINNED};
  Kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc Access{Kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  OK(cudaFree(nullptr));
  REQUIRE(!cuMemAddressReserve(&Start, Bytes, 0, 0, 0) &&
          !cuMemCreate(&Memory, Bytes, &Kind, 0) &&
          !cuMemMap(Start, Bytes, 0, Memory, 0) &&
          !cuMemSetAccess(Start, Bytes, &Access, 1) &&
          !cuMemUnmap(Start, Bytes));
  store<<<1, 1>>>(reinterpret_cast<int *>(Start), 0);
  cudaDeviceSynchronize();
}

// The kernel is loaded already and ends at once, and only one wait follows.
// RUN: not %{run} brief 2>&1 | %{check}=BRIEF
// BRIEF: in kernel store(int*, long)
// BRIEF:   #0 brief() at {{.*}}closed-kernels.cu:[[@LINE+5]]
void brief() {
  int *Y = zeros(1), Copy;
  store<<<1, 32>>>(Y, 0);
  OK(cudaDeviceSynchronize());
  store<<<1, 32>>>(Y, Far);
  REQUIRE(cudaMemcpy(&Copy, Y, 4, cudaMemcpyDeviceToHost) != cudaSuccess);
}

// RUN: not %{run} replayed 2>&1 | %{check}=GRAPH
// GRAPH:      in kernel load(int*, Pair)
// GRAPH:        launched in a graph as <<<3, 64>>>
// GRAPH:          #{{.}} replayed() at {{.*}}closed-kernels.cu:[[@LINE+16]]
// GRAPH:        node 2 of the graph, captured
// GRAPH-NEXT:     #0 replayed() at {{.*}}closed-kernels.cu:[[@LINE+10]]
void replayed() {
  int *Y = zeros(64);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  harmless<<<1, 64, 0, Stream>>>(Y);
  load<<<3, 64, 0, Stream>>>(Y, {Y, 1});
  load<<<3, 64, 0, Stream>>>(Y, {Y, Far});
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  OK(cudaGraphDestroy(Graph));
  OK(cudaGraphLaunch(Exec, Stream));
  cudaStreamSynchronize(Stream);
}

// No call is made that could give the error.
// RUN: not %{run} unheard 2>&1 | %{check}=UNHEARD
// UNHEARD: in kernel store(int*, long)
void unheard() {
  store<<<1, 1>>>(zeros(1), Far);
  sleep(20);
  REQUIRE(false);
}

/// The program gets the same from the first wait on as it would with no dump.
void expect(cudaError_t Error, int *Y) {
  int Copy;
  REQUIRE(cudaDeviceSynchronize() == Error);
  REQUIRE(cudaStreamQuery(nullptr) == Error);
  REQUIRE(cudaMemcpy(&Copy, Y, 4, cudaMemcpyDeviceToHost) == Error);
  REQUIRE(cudaMalloc(&Y, 4) == Error);
  harmless<<<1, 1>>>(Y);
  REQUIRE(cudaGetLastError() == Error);
  OK(cudaDeviceReset());
  fputs("the program has its error\n", stderr);
}

// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %{run} survives 2>&1 | %{check}=SURVIVES
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 CUDA_LAUNCH_BLOCKING=1 not %{run} survives 2>&1 | %{check}=SURVIVES
// SURVIVES: in kernel store(int*, long)
// SURVIVES: the program has its error
void survives() {
  int *Y = zeros(1);
  store<<<1, 1>>>(Y, Far);
  expect(cudaErrorIllegalAddress, Y);
}

// RUN: %t asserts && %{run} asserts 2>&1 | %{check}=ASSERTS
// ASSERTS: gpubounds kernel-abort: an assertion failed in kernel demand(int)
// ASSERTS:   #0 asserts() at {{.*}}closed-kernels.cu:[[@LINE+5]]
// ASSERTS: the program has its error
void asserts() {
  int *Y = zeros(1);
  demand<<<1, 1>>>(1);
  demand<<<1, 1>>>(0);
  expect(cudaErrorAssert, Y);
}

// RUN: %t traps && %{run} traps 2>&1 | %{check}=TRAPS
// TRAPS: gpubounds kernel-abort: a trap in kernel trap()
// TRAPS: the program has its error
void traps() {
  int *Y = zeros(1);
  trap<<<1, 1>>>();
  expect(cudaErrorLaunchFailure, Y);
}

// RUN: ls -A | count 0

// With no dump there is a list. A dump that the user asks for is left to them.
// RUN: env GPUBOUNDS_OPTIONS=core_dump=0 not %{run} named 2>&1 | FileCheck %s --check-prefix=LIST
// LIST: launched since the last clean synchronisation
// RUN: env CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=own \
// RUN:   CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory sh -c '! "$@"' - %{run} named && test -s own

int main(int, char **Arguments) {
  return runScenarios(Arguments,
                      {SCENARIO(named), SCENARIO(freed), SCENARIO(unmapped),
                       SCENARIO(brief), SCENARIO(replayed), SCENARIO(unheard),
                       SCENARIO(survives), SCENARIO(asserts), SCENARIO(traps)});
}
