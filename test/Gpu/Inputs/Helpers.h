// What the test programs share. Each runs the scenario that argv[1] names.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

#define KERNEL __global__ void
#define GLOBAL_ID int(blockIdx.x * blockDim.x + threadIdx.x)

#define REQUIRE(Condition)                                                     \
  ((Condition) ? void()                                                        \
               : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__,   \
                          #Condition),                                         \
                  _Exit(99)))
#define OK(Call) REQUIRE((Call) == cudaSuccess)

/// Hides a value from the compiler, so that faults are found at run time.
template <class T> T opaque(T Value) {
  volatile T Hidden = Value;
  return Hidden;
}

/// Hides from the plugin how a pointer was made.
template <class T> T *untraced(T *Pointer) {
  static thread_local T *Kept;
  Kept = Pointer;
  return Kept;
}

template <class T = int> T *zeros(size_t Count) {
  T *Buffer;
  OK(cudaMalloc(&Buffer, opaque(Count) * sizeof(T)));
  OK(cudaMemset(Buffer, 0, Count * sizeof(T)));
  return Buffer;
}

template <class T = int> T *holding(const std::vector<T> &Values) {
  T *Buffer = zeros<T>(Values.size());
  OK(cudaMemcpy(Buffer, Values.data(), Values.size() * sizeof(T),
                cudaMemcpyHostToDevice));
  return Buffer;
}

template <class T> T *slotWith(T Value) { return holding<T>({Value}); }

template <class T> T fetch(const T *Pointer) {
  T Value;
  OK(cudaMemcpy(&Value, Pointer, sizeof(T), cudaMemcpyDefault));
  return Value;
}

inline void finish() {
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
}

struct Scenario {
  const char *Name;
  void (*Run)();
};
#define SCENARIO(Name)                                                         \
  Scenario { #Name, Name }

/// Runs the named scenario, or all of them if there is no argument.
inline int runScenarios(char **Arguments, std::initializer_list<Scenario> All) {
  bool Found = false;
  for (const Scenario &S : All)
    if (!Arguments[1] || !strcmp(Arguments[1], S.Name)) {
      Found = true;
      S.Run();
    }
  REQUIRE(Found);
  return 0;
}
