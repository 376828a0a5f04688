// Graphs in one stream, which the test program creates.
#pragma once

#include "Helpers.h"

inline cudaStream_t Stream;

template <class Work> cudaGraph_t capture(Work Launch) {
  cudaGraph_t Graph;
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Launch();
  OK(cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t Graph) {
  cudaGraphExec_t Exec;
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  return Exec;
}

inline void run(cudaGraphExec_t Exec) {
  OK(cudaGraphLaunch(Exec, Stream));
  OK(cudaStreamSynchronize(Stream));
}
