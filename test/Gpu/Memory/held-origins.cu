// A pointer keeps its base and its part in structs, arrays, references and captured graphs.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 -g -w -I%prefix/include %s -o %t && %{check}
// RUN: %build -O2 -w -I%prefix/include %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <array>
#include <gpubounds/gpubounds.h>
#include <tuple>
#include <utility>

// Passed in registers, and in memory.
struct Small { int *Y; int At; };
struct Large { int *Unused[40], *Y, *Other; int At; };

// Each has a line of its own, since a line is reported once.
#define PUTS(Name) KERNEL Name(int *Y, int At) { Y[At] = 1; }
#define PUTS_BY(Name, Type) KERNEL Name(Type P) { P.Y[P.At] = 1; }

// CHECK: the right ones are over
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel small(
// CHECK:   wrote element 10 of P.Y, which has 10
PUTS_BY(small, Small)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel large(
PUTS_BY(large, Large)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel returned(
PUTS_BY(returned, Small)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel filled(
PUTS_BY(filled, Large)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel pointedTo(
PUTS_BY(pointedTo, Large)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel member(
PUTS(member)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel swapped(
PUTS(swapped)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel indexed(
PUTS(indexed)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel walked(
PUTS(walked)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel tupled(
PUTS(tupled)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel relisted(
PUTS(relisted)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel extended(
PUTS(extended)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel captured(
PUTS(captured)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel displaced(
// CHECK:   P.Y: points at byte {{[0-9]+}} of 4000 bytes
PUTS_BY(displaced, Small)
PUTS_BY(right, Large)
PUTS(rightInGraph)

Small make(int *Y, int At) { return {Y, At}; }
Large makeLarge(int *Y, int At) {
  Large P{};
  P.Y = Y, P.At = At;
  return P;
}
void fill(Large &Into, int *Y, int At) {
  if (Y)
    Into = makeLarge(Y, At);
}

class Layer {
public:
  explicit Layer(int *Y);
  void run(int At) {
    if (++Runs)
      member<<<1, 1>>>(Y, At), finish();
  }

private:
  long Runs = 0;
  int *Y;
};
Layer::Layer(int *Y) : Y(Y) {}

template <class Launch, class Change> void inGraph(Launch Make, Change Then) {
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  cudaGraphNode_t Node;
  size_t Count = 1;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Make(Stream);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphGetNodes(Graph, &Node, &Count));
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  Then(Exec, Node);
  OK(cudaGraphDestroy(Graph));
  OK(cudaGraphLaunch(Exec, Stream)), finish();
}

void launchAll(int At) {
  int *Y = zeros(1000), *Next = zeros(4000);
  small<<<1, 1>>>({GPUBOUNDS_PART(Y, 10), At}), finish();
  Large First{{}, GPUBOUNDS_PART(Y, 10), GPUBOUNDS_PART(Y, 1), At}, Second = First;
  large<<<1, 1>>>(Second), finish();
  returned<<<1, 1>>>(make(GPUBOUNDS_PART(Y, 10), At)), finish();
  Large Third;
  fill(Third, GPUBOUNDS_PART(Y, 10), At);
  filled<<<1, 1>>>(Third), finish();
  opaque(&pointedTo)<<<1, 1>>>(Third), finish();
  Layer One(GPUBOUNDS_PART(Y, 10));
  One.run(0), One.run(At);
  int *From = GPUBOUNDS_PART(Y, 10), *To = GPUBOUNDS_PART(Y, 1);
  std::swap(From, To);
  swapped<<<1, 1>>>(To, At), finish();
  std::array<int *, 3> Parts;
  for (int I = 0; I < 3; ++I)
    Parts[I] = GPUBOUNDS_PART(Y, 9 + I);
  indexed<<<1, 1>>>(Parts[opaque(1)], At), finish();
  for (int *Part : Parts)
    walked<<<1, 1>>>(Part, At - 1), finish();
  auto Tuple = std::make_tuple(1, GPUBOUNDS_PART(Y, 10), Y);
  tupled<<<1, 1>>>(std::get<1>(Tuple), At), finish();
  int *Whole = Y, *Part = GPUBOUNDS_PART(Y, 10);
  void *List[] = {&Whole, &At};
  OK(cudaLaunchKernel((void *)relisted, 1, 1, List)), finish();
  List[0] = &Part;
  OK(cudaLaunchKernel((void *)relisted, 1, 1, List)), finish();
  cudaLaunchConfig_t Config{1, 1};
  OK(cudaLaunchKernelEx(&Config, extended, GPUBOUNDS_PART(Y, 10), At)), finish();
  inGraph([=](cudaStream_t S) { captured<<<1, 1, 0, S>>>(GPUBOUNDS_PART(Y, 10), At); },
          [](auto...) {});
  // As a number, so that it is not seen to be a distance.
  displaced<<<1, 1>>>({Y + (At == 10 ? opaque(Next - Y) + 5 : 5), 0}), finish();
}

Large *Remembered;
inline void assignIf(bool Is, Large &P, int *Y) {
  if (Is)
    P.Y = Y;
}
Large &either(bool Is, Large &First, Large &Second) {
  if (Is)
    return First;
  return Second;
}
void remember(Large &P) { Remembered = &P; }
void assignAndThrow(Large &P, int *Y) { P.Y = Y, throw 1; }

/// The same address takes the place of a part, in each way that memory is written.
void replaceParts() {
  int *Y = zeros(1000);
  Large Whole = makeLarge(untraced(Y), 10);
#define REPLACE(...)                                                           \
  {                                                                            \
    Large P = makeLarge(GPUBOUNDS_PART(Y, 1), 10);                             \
    __VA_ARGS__;                                                               \
    right<<<1, 1>>>(P), finish();                                              \
  }
  REPLACE(P.Y = Y)
  REPLACE(P = Whole)
  REPLACE(P = *untraced(&Whole))
  REPLACE(memmove(&P, &Whole, sizeof P))
  REPLACE(*reinterpret_cast<size_t *>(&P.Y) = size_t(Y))
  REPLACE(for (size_t I = 0; I < sizeof P; ++I) ((char *)&P)[I] = ((char *)&Whole)[I])
  REPLACE(OK(cudaMemcpy(&P.Y, slotWith(Y), sizeof Y, cudaMemcpyDeviceToHost)))
  REPLACE(fill(P, Y, 10))
  REPLACE(opaque(&fill)(P, Y, 10))
  REPLACE(assignIf(true, P, Y))
  REPLACE(try { opaque(&assignAndThrow)(P, Y); } catch (int){})
  REPLACE(Remembered = &P, P.Y = GPUBOUNDS_PART(Y, 1), Remembered->Y = Y)
  REPLACE((opaque(true) ? P : Whole).Y = Y)
  REPLACE(either(opaque(true), P, Whole).Y = Y)
  REPLACE(Large *To = &Whole; if (opaque(true)) To = &P; To->Y = Y)
  REPLACE([&] { P.Y = Y; }())
  REPLACE(__atomic_exchange_n(&P.Y, Y, __ATOMIC_RELAXED))
  REPLACE(opaque(&remember)(P), P.Y = GPUBOUNDS_PART(Y, 1), Remembered->Y = Y)
  REPLACE(void *List[1]; List[0] = &P; static_cast<Large *>(List[0])->Y = Y;
          OK(cudaLaunchKernel((void *)right, 1, 1, List)))
  REPLACE(reinterpret_cast<Large *>(opaque(uintptr_t(&P)))->Y = Y)
  REPLACE(using Half [[gnu::may_alias]] = uint32_t;
          for (int I : {0, 1}) ((Half *)&P.Y)[I] = uintptr_t(Y) >> 32 * I)
  // These two share a note.
  REPLACE(P.Y = Y, P.Unused[8] = GPUBOUNDS_PART(Y, 1))

  inGraph([=](cudaStream_t S) { rightInGraph<<<1, 1, 0, S>>>(GPUBOUNDS_PART(Y, 1), 0); },
          [=](cudaGraphExec_t Exec, cudaGraphNode_t Node) mutable {
            int At = 10;
            void *Arguments[] = {&Y, &At};
            cudaKernelNodeParams New{(void *)rightInGraph, 1, 1, 0, Arguments};
            OK(cudaGraphExecKernelNodeSetParams(Exec, Node, &New));
          });
}

int main() {
  launchAll(opaque(9));
  replaceParts();
  fputs("the right ones are over\n", stderr);
  launchAll(opaque(10));
}
