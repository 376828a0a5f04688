#include "Threads.h"
#include "Memory.h"

#include "llvm/ADT/ArrayRef.h"

#include <csignal>
#include <cstdio>
#include <sys/mman.h>

#ifndef __x86_64__
#error "the CUDA double switches fibers on x86-64 only"
#endif

// swapcontext makes a system call for each switch, which would dominate.
extern "C" void switchFiber(void **Save, void *Resume);
asm(R"(
  .pushsection .text
  .globl switchFiber
  .hidden switchFiber
  .type switchFiber, @function
switchFiber:
  .irp reg, rbp, rbx, r12, r13, r14, r15
  push %\reg
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp reg, r15, r14, r13, r12, rbx, rbp
  pop %\reg
  .endr
  ret
  .popsection
)");

namespace cudadouble {
namespace {

constexpr size_t SavedRegisters = 6;
constexpr size_t StackSize = 1 << 20;
constexpr size_t GuardSize = 64 << 10;
/// Lets a local array overrun a little without a fault, as on a GPU.
constexpr size_t Headroom = 4096;

class StackPool {
public:
  char *take() {
    if (Free.empty()) {
      char *Stack = Base + Created++ * StackSize;
      mprotect(Stack + GuardSize, StackSize - GuardSize,
               PROT_READ | PROT_WRITE);
      return Stack;
    }
    char *Stack = Free.back();
    Free.pop_back();
    return Stack;
  }
  void give(char *Stack) { Free.push_back(Stack); }
  bool contains(const void *Address) const {
    return Address >= Base && Address < Base + Created * StackSize;
  }

private:
  char *Base = reserve(MaxThreadsPerBlock * StackSize, PROT_NONE);
  size_t Created = 0;
  std::vector<char *> Free;
};

enum class State { Ready, Yielded, AtBarrier, AtExchange, Converging, Exited };

struct Fiber {
  uint3 Thread;
  State Now = State::Exited;
  char *Stack = nullptr;
  void *Resume = nullptr;
  /// Fibers meet when these agree: a barrier id, a lane mask or a code address.
  uintptr_t Key = 0;
  uint64_t Value = 0;
  uint32_t Partners = 0;
};

using Fibers = llvm::MutableArrayRef<Fiber>;

// The API lock admits one grid at a time.
struct {
  KernelEntry Entry;
  const char *Parameters;
  Position Where;
  Fiber *Running;
  void *Scheduler;
  cudaError_t Fault;
  BarrierResult Barrier;
  uint64_t Exchanged[WarpSize];
} Grid;
thread_local bool RunsGrid;

void suspend(State Why, uintptr_t Key = 0, uint64_t Value = 0) {
  Fiber &F = *Grid.Running;
  F.Now = Why;
  F.Key = Key;
  F.Value = Value;
  switchFiber(&F.Resume, Grid.Scheduler);
}

void fiberMain() {
  Grid.Entry(Grid.Parameters);
  exitThread();
}

void dropStack(Fiber &F) {
  if (F.Stack)
    immortal<StackPool>().give(F.Stack);
  F.Stack = nullptr;
}

void resume(Fiber &F) {
  // Taken late and returned early, so a grid that never waits uses one stack.
  if (!F.Stack) {
    F.Stack = immortal<StackPool>().take();
    auto **Top = reinterpret_cast<void **>(F.Stack + StackSize - Headroom);
    Top[-1] = nullptr; // The return address that fiberMain never uses.
    Top[-2] = reinterpret_cast<void *>(fiberMain);
    F.Resume = Top - 2 - SavedRegisters;
  }
  Grid.Running = &F;
  Grid.Where.Thread = F.Thread;
  switchFiber(&Grid.Scheduler, F.Resume);
  if (F.Now == State::Exited)
    dropStack(F);
}

/// Wakes one group of lanes that wait in the given way, if any is complete.
bool releaseLanes(Fibers Warp, State Waiting) {
  for (const Fiber &Leader : Warp) {
    if (Leader.Now != Waiting)
      continue;
    uint32_t Live = 0, Group = 0;
    for (unsigned L = 0; L < Warp.size(); ++L) {
      Live |= uint32_t{Warp[L].Now != State::Exited} << L;
      Group |= uint32_t{Warp[L].Now == Waiting && Warp[L].Key == Leader.Key}
               << L;
    }
    if (Waiting == State::AtExchange && (Leader.Key & Live & ~Group))
      continue;
    for (unsigned L = 0; L < Warp.size(); ++L)
      if (Group >> L & 1) {
        Grid.Exchanged[L] = Warp[L].Value;
        Warp[L].Partners = Group;
        Warp[L].Now = State::Ready;
      }
    return true;
  }
  return false;
}

void runWarp(Fibers Warp) {
  do {
    for (unsigned L = 0; L < Warp.size() && !Grid.Fault; ++L)
      if (Warp[L].Now == State::Ready) {
        Grid.Where.Lane = L;
        resume(Warp[L]);
      }
  } while (!Grid.Fault && (releaseLanes(Warp, State::AtExchange) ||
                           releaseLanes(Warp, State::Converging)));
}

/// Wakes threads once every warp has stalled. False when the block is over.
bool releaseBlock(Fibers Block) {
  BarrierResult Barrier{};
  unsigned Live = 0;
  uintptr_t Id = 0;
  bool Yielded = false;
  for (Fiber &F : Block) {
    Live += F.Now != State::Exited;
    if (F.Now == State::Yielded) {
      F.Now = State::Ready;
      Yielded = true;
    } else if (F.Now == State::AtBarrier && (!Barrier.Arrived || F.Key == Id)) {
      Id = F.Key;
      ++Barrier.Arrived;
      Barrier.True += F.Value;
    }
  }
  if (Yielded || !Live)
    return Yielded;
  if (Barrier.Arrived != Live) {
    std::fputs("cuda-double: threads deadlock at different barriers\n", stderr);
    Grid.Fault = cudaErrorLaunchFailure;
    return false;
  }
  Grid.Barrier = Barrier;
  for (Fiber &F : Block)
    if (F.Now == State::AtBarrier)
      F.Now = State::Ready;
  return true;
}

void runBlock(Fibers Block) {
  for (Fiber &F : Block)
    F.Now = State::Ready;
  do {
    for (size_t First = 0; First < Block.size(); First += WarpSize) {
      Grid.Where.Warp = First / WarpSize;
      runWarp(Block.drop_front(First).take_front(WarpSize));
    }
  } while (!Grid.Fault && releaseBlock(Block));
}

constexpr int FaultSignals[] = {SIGSEGV, SIGBUS, SIGILL};
struct sigaction HostActions[NSIG];

void onSignal(int Signal) {
  if (RunsGrid)
    failGrid(Signal == SIGILL ? cudaErrorLaunchFailure
                              : cudaErrorIllegalAddress);
  // Another host thread crashed. It will again, into the program's handler.
  sigaction(Signal, &HostActions[Signal], nullptr);
}

/// Turns signals into kernel faults, only while a grid runs.
class FaultScope {
public:
  FaultScope() {
    static char SignalStack[256 << 10];
    stack_t Stack{SignalStack, 0, sizeof SignalStack};
    sigaltstack(&Stack, &HostStack);
    struct sigaction Action{};
    Action.sa_handler = onSignal;
    // The handler never returns, so nothing would unblock the signal.
    Action.sa_flags = SA_ONSTACK | SA_NODEFER;
    for (int Signal : FaultSignals)
      sigaction(Signal, &Action, &HostActions[Signal]);
    RunsGrid = true;
  }
  ~FaultScope() {
    RunsGrid = false;
    for (int Signal : FaultSignals)
      sigaction(Signal, &HostActions[Signal], nullptr);
    sigaltstack(&HostStack, nullptr);
  }

private:
  stack_t HostStack;
};

uint3 unflatten(uint64_t Index, dim3 Extent) {
  return {static_cast<unsigned>(Index % Extent.x),
          static_cast<unsigned>(Index / Extent.x % Extent.y),
          static_cast<unsigned>(Index / Extent.x / Extent.y)};
}

} // namespace

cudaError_t runGrid(KernelEntry Entry, const char *Parameters, const Shape &S) {
  Grid.Entry = Entry;
  Grid.Parameters = Parameters;
  Grid.Where.Launch = S;
  Grid.Fault = cudaSuccess;
  std::vector<Fiber> Block(S.Block.x * S.Block.y * S.Block.z);
  for (size_t I = 0; I < Block.size(); ++I)
    Block[I].Thread = unflatten(I, S.Block);

  FaultScope Scope;
  uint64_t Blocks = uint64_t{S.Grid.x} * S.Grid.y * S.Grid.z;
  for (uint64_t I = 0; I < Blocks && !Grid.Fault; ++I) {
    Grid.Where.Block = unflatten(I, S.Grid);
    runBlock(Block);
  }
  for (Fiber &F : Block)
    dropStack(F);
  return Grid.Fault;
}

char *sharedWindow() {
  static char *Window = reserve(SharedWindowSize, PROT_READ | PROT_WRITE);
  return Window;
}

bool isLocalAddress(const void *Address) {
  return immortal<StackPool>().contains(Address);
}

const Position &position() { return Grid.Where; }

BarrierResult blockBarrier(unsigned Id, bool Predicate) {
  suspend(State::AtBarrier, Id, Predicate);
  return Grid.Barrier;
}

WarpResult warpExchange(uint32_t Mask, uint64_t Value) {
  suspend(State::AtExchange, Mask, Value);
  return {Grid.Running->Partners, Grid.Exchanged};
}

uint32_t convergedLanes(const void *Site) {
  suspend(State::Converging, reinterpret_cast<uintptr_t>(Site));
  return Grid.Running->Partners;
}

void yieldThread() { suspend(State::Yielded); }

void exitThread() {
  suspend(State::Exited);
  __builtin_unreachable();
}

void failGrid(cudaError_t Error) {
  Grid.Fault = Error;
  exitThread();
}

} // namespace cudadouble
