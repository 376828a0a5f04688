// Without gpubounds run, a kernel that other code captures is counted as
// unchecked. A graph that the program captures and never launches is no launch.
// RUN: %plain_build -O2 -c %s -DPLAIN -o %t.plain.o
// RUN: %build -O2 %s %t.plain.o -o %t
// RUN: %t own 2>&1 | count 0
// RUN: %t foreign 2>&1 | FileCheck %s
// CHECK: gpubounds summary: {{.*}}1 unchecked{{.*}} code without the plugin instantiated its graph

#include "../Inputs/Helpers.h"

void replay(void (*Launch)(cudaStream_t));

static cudaGraph_t capture(void (*Launch)(cudaStream_t)) {
  cudaStream_t Stream;
  cudaGraph_t Graph;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Launch(Stream);
  OK(cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}

#ifdef PLAIN
void replay(void (*Launch)(cudaStream_t)) {
  cudaGraphExec_t Exec;
  OK(cudaGraphInstantiate(&Exec, capture(Launch), 0));
  OK(cudaGraphLaunch(Exec, nullptr));
  OK(cudaDeviceSynchronize());
}
#else
KERNEL put(int *Y) { Y[Y[0]] = 0; }

int *Y;
void launch(cudaStream_t Stream) { put<<<1, 1, 0, Stream>>>(Y); }
void own() { capture(launch); }
void foreign() { replay(launch); }

int main(int, char **Arguments) {
  Y = zeros(1);
  return runScenarios(Arguments, {SCENARIO(own), SCENARIO(foreign)});
}
#endif
