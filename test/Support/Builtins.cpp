#include "Builtins.h"
#include "Memory.h"
#include "Threads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>

using namespace llvm;

namespace cudadouble {
namespace {

uint64_t nanoseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

void addRegisters(Builtins &B) {
  auto Add = [&](StringRef Name, auto Read) {
    B.add("llvm.nvvm.read.ptx.sreg." + Name, Read);
    B.add("mov.u32 $0, %" + Name + ";", Read);
  };
#define ADD_VECTOR(Name, Field)                                                \
  Add(Name ".x", [] { return position().Field.x; });                           \
  Add(Name ".y", [] { return position().Field.y; });                           \
  Add(Name ".z", [] { return position().Field.z; })
  ADD_VECTOR("tid", Thread);
  ADD_VECTOR("ctaid", Block);
  ADD_VECTOR("ntid", Launch.Block);
  ADD_VECTOR("nctaid", Launch.Grid);
#undef ADD_VECTOR
  Add("laneid", [] { return position().Lane; });
  Add("warpid", [] { return position().Warp; });
  Add("warpsize", [] { return WarpSize; });
  Add("dynamic_smem_size", [] { return position().Launch.DynamicShared; });
  Add("lanemask.eq", [] { return 1u << position().Lane; });
  Add("lanemask.lt", [] { return ~(~0u << position().Lane); });
  Add("lanemask.le", [] { return ~(~1u << position().Lane); });
  Add("lanemask.ge", [] { return ~0u << position().Lane; });
  Add("lanemask.gt", [] { return ~1u << position().Lane; });
  for (StringRef Clock : {"clock", "clock64", "globaltimer"})
    Add(Clock, nanoseconds);
}

void addBarriers(Builtins &B) {
  for (StringRef Form : {".aligned.all", ".all"}) {
    B.add("llvm.nvvm.barrier.cta.sync" + Form,
          [](unsigned Id) { blockBarrier(Id, false); });
    B.add("llvm.nvvm.barrier.cta.red.popc" + Form,
          [](unsigned Id, bool P) { return blockBarrier(Id, P).True; });
    B.add("llvm.nvvm.barrier.cta.red.or" + Form,
          [](unsigned Id, bool P) { return blockBarrier(Id, P).True != 0; });
    B.add("llvm.nvvm.barrier.cta.red.and" + Form,
          [](unsigned Id, bool P) { return blockBarrier(Id, !P).True == 0; });
  }
  for (StringRef Scope : {"cta", "gl", "sys"})
    B.add("llvm.nvvm.membar." + Scope,
          [] { std::atomic_thread_fence(std::memory_order_seq_cst); });
  B.add("llvm.nvvm.nanosleep", [](unsigned) { yieldThread(); });
  B.add("nanosleep.u32 $0;", [](unsigned) { yieldThread(); });
}

enum class Shuffle { Up, Down, Butterfly, Index };

/// Follows the pseudocode for shfl.sync in the PTX manual.
template <Shuffle Mode, class T>
T shuffle(uint32_t Mask, T Value, int Operand, int Control) {
  WarpResult R = warpExchange(Mask, bit_cast<uint32_t>(Value));
  int Lane = position().Lane, Segment = Control >> 8 & 31;
  int First = Lane & Segment, Limit = First | (Control & 31 & ~Segment);
  Operand &= 31;
  int Source = Mode == Shuffle::Up          ? Lane - Operand
               : Mode == Shuffle::Down      ? Lane + Operand
               : Mode == Shuffle::Butterfly ? Lane ^ Operand
                                            : First | (Operand & ~Segment);
  bool InRange = Mode == Shuffle::Up ? Source >= Limit : Source <= Limit;
  if (!InRange || !(R.Lanes >> Source & 1))
    return Value;
  return bit_cast<T>(static_cast<uint32_t>(R.Values[Source]));
}

template <Shuffle Mode> void addShuffle(Builtins &B, StringRef Name) {
  B.add("llvm.nvvm.shfl.sync." + Name + ".i32", shuffle<Mode, uint32_t>);
  B.add("llvm.nvvm.shfl.sync." + Name + ".f32", shuffle<Mode, float>);
}

uint32_t lanesHolding(WarpResult R, uint64_t Value) {
  uint32_t Lanes = 0;
  for (int L = 0; L < WarpSize; ++L)
    Lanes |= uint32_t{R.Values[L] == Value} << L;
  return Lanes & R.Lanes;
}

uint32_t ballot(uint32_t Mask, bool Predicate) {
  return lanesHolding(warpExchange(Mask, Predicate), true);
}

template <class T> uint32_t matchAny(uint32_t Mask, T Value) {
  return lanesHolding(warpExchange(Mask, Value), Value);
}

void addWarp(Builtins &B) {
  addShuffle<Shuffle::Up>(B, "up");
  addShuffle<Shuffle::Down>(B, "down");
  addShuffle<Shuffle::Butterfly>(B, "bfly");
  addShuffle<Shuffle::Index>(B, "idx");
  B.add("llvm.nvvm.bar.warp.sync", [](uint32_t M) { warpExchange(M, 0); });
  B.add("llvm.nvvm.vote.ballot.sync", ballot);
  B.add("llvm.nvvm.vote.any.sync",
        [](uint32_t M, bool P) { return ballot(M, P) != 0; });
  B.add("llvm.nvvm.vote.all.sync",
        [](uint32_t M, bool P) { return ballot(M, !P) == 0; });
  B.add("llvm.nvvm.vote.uni.sync", [](uint32_t M, bool P) {
    return lanesHolding(warpExchange(M, P), !P) == 0;
  });
  B.add("llvm.nvvm.match.any.sync.i32", matchAny<uint32_t>);
  B.add("llvm.nvvm.match.any.sync.i64", matchAny<uint64_t>);
  B.add("llvm.nvvm.activemask",
        [] { return convergedLanes(__builtin_return_address(0)); });
}

bool isShared(const char *Address) {
  return Address >= sharedWindow() &&
         Address < sharedWindow() + SharedWindowSize;
}

bool isConstant(const char *Address) {
  const Allocation *A = findAllocation(Address);
  return A && A->Kind == MemoryKind::Constant;
}

void addSpaces(Builtins &B) {
  B.add("llvm.nvvm.isspacep.shared", isShared);
  B.add("llvm.nvvm.isspacep.local", isLocalAddress);
  B.add("llvm.nvvm.isspacep.const", isConstant);
  B.add("llvm.nvvm.isspacep.global", [](const char *P) {
    return !isShared(P) && !isLocalAddress(P) && !isConstant(P);
  });
}

/// Device printf packs its promoted arguments at their natural alignment.
int devicePrintf(const char *Format, const char *Arguments) {
  int Count = 0;
  size_t Offset = 0;
  auto Next = [&](auto Value) {
    Offset = alignTo(Offset, sizeof Value) + sizeof Value;
    std::memcpy(&Value, Arguments + Offset - sizeof Value, sizeof Value);
    ++Count;
    return Value;
  };
  while (*Format) {
    if (*Format != '%') {
      std::putchar(*Format++);
      continue;
    }
    std::string Spec(1, *Format++);
    for (; *Format && std::strchr("+- #.*0123456789hlzjt", *Format); ++Format)
      Spec += *Format == '*' ? std::to_string(Next(0)) : std::string{*Format};
    if (!*Format)
      break;
    char Conversion = *Format++;
    Spec += Conversion;
    if (Conversion == '%')
      std::putchar('%');
    else if (std::strchr("aAeEfFgG", Conversion))
      std::printf(Spec.c_str(), Next(0.0));
    else if (Spec.find_first_of("lzjtsp") != std::string::npos)
      std::printf(Spec.c_str(), Next(uint64_t{}));
    else
      std::printf(Spec.c_str(), Next(0));
  }
  std::fflush(stdout);
  return Count;
}

/// A few forms of inline PTX, on global memory.
void addAccesses(Builtins &B) {
  B.add("ld.global.L1::no_allocate.u64 $0, [$1];",
        [](const volatile uint64_t *From) { return *From; });
  B.add("ld.global.u32 $0, [$1];", [](const uint32_t *From) { return *From; });
  B.add("st.global.u32 [$0+4], $1;",
        [](uint32_t *To, uint32_t Value) { To[1] = Value; });
  B.add("red.global.add.u32 [$0], $1;",
        [](uint32_t *To, uint32_t Value) { *To += Value; });
  B.add("{.reg .pred p; setp.ne.b32 p, $1, 0; @p st.global.u32 [$0], 1;}",
        [](uint32_t *To, uint32_t IsOn) {
          if (IsOn)
            *To = 1;
        });
}

void addSystemCalls(Builtins &B) {
  B.add("vprintf", devicePrintf);
  B.add("malloc", heapAllocate);
  B.add("free", [](void *Block) {
    if (!heapRelease(Block))
      failGrid(cudaErrorLaunchFailure);
  });
  B.add("__assertfail", [](const char *Condition, const char *File,
                           unsigned Line, const char *Function, size_t) {
    std::fprintf(stderr, "%s:%u: %s: Assertion `%s` failed.\n", File, Line,
                 Function, Condition);
    failGrid(cudaErrorAssert);
  });
  for (StringRef Trap : {"llvm.trap", "llvm.debugtrap", "trap;"})
    B.add(Trap, [] { failGrid(cudaErrorLaunchFailure); });
  for (StringRef Exit : {"llvm.nvvm.exit", "exit;"})
    B.add(Exit, exitThread);
}

} // namespace

Builtins::Builtins() {
  addRegisters(*this);
  addBarriers(*this);
  addWarp(*this);
  addSpaces(*this);
  addAccesses(*this);
  addSystemCalls(*this);
  addMath(*this);
}

void *Builtins::find(StringRef Name) const { return Table.lookup(key(Name)); }

// Ignores spacing, and .ftz: the double never flushes denormals.
std::string Builtins::key(StringRef Name) {
  auto [Before, After] = Name.split(".ftz");
  std::string Key = (Before + After).str();
  erase_if(Key, isSpace);
  return Key;
}

void failUnsupported(const char *What) {
  std::fprintf(stderr, "cuda-double: unsupported %s\n", What);
  failGrid(cudaErrorNotSupported);
}

} // namespace cudadouble
