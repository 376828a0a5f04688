#include "Intercept/LibraryOperands.h"
#include "Intercept/Handlers/Handler.h"

#include <algorithm>
#include <library_types.h>

namespace gpubounds::handlers {

/// CUBLAS_STATUS_INVALID_VALUE and ncclInvalidArgument.
constexpr int BadForCublas = 7, BadForNccl = 4;

/// Of a cudaDataType, or 0 if it is not known.
static unsigned bitsOf(int Type) {
  constexpr unsigned Bits[] = {
      32, 64, 16, 8,  64, 128, 32, 16, 8,   16, 32,  64, 32, 64, 16, 32, 4,
      8,  4,  8,  16, 32, 16,  32, 64, 128, 64, 128, 8,  8,  8,  6,  6,  4};
  return unsigned(Type) < std::size(Bits) ? Bits[Type] : 0;
}

int scaleType(int Compute, int ResultType) {
  constexpr int Halves[] = {64, 65}, Doubles[] = {70, 71, 79};
  auto IsIn = [&](const auto &List) {
    return std::count(std::begin(List), std::end(List), Compute);
  };
  if (ResultType == CUDA_C_32F || ResultType == CUDA_C_64F)
    return ResultType;
  return IsIn(Halves) ? CUDA_R_16F : IsIn(Doubles) ? CUDA_R_64F : CUDA_R_32F;
}

/// What is scaled by zero is not read. A scale on the GPU may be zero.
static bool mayBeZero(const void *Scale, int Type) {
  const auto *Bytes = static_cast<const char *>(Scale);
  return runtime().allocations().idAt(uintptr_t(Scale)) ||
         !isHostMemory(uintptr_t(Scale)) ||
         std::all_of(Bytes, Bytes + bitsOf(Type) / 8,
                     [](char B) { return !B; });
}

/// Lines of \p Length elements. It has no bytes if the library will refuse it.
static LibraryOperand operandOf(const char *Name, const Matrix &Of,
                                int64_t Length, int64_t NumLines, int64_t Count,
                                bool IsWritten) {
  constexpr int64_t Largest = int64_t(1) << 56;
  auto BytesOf = [&](Wide Elements) {
    return int64_t(std::clamp<Wide>(Elements, -Largest, Largest) *
                   bitsOf(Of.Type) / 8);
  };
  if (Length <= 0 || NumLines <= 0 || Count <= 0 || Of.Leading < Length)
    return {Name};
  Wide Used = Wide(NumLines - 1) * Of.Leading + Length;
  return {Name,
          Of.Base,
          uint64_t(BytesOf(Used)),
          IsWritten,
          uint64_t(Count),
          BytesOf(Of.Stride),
          Of.Stride == Used || Of.Stride == Wide(NumLines) * Of.Leading};
}

/// \p IsExcused is asked only about one that does not fit.
template <class Function>
static bool refuses(const CudaCall &Call, const LibraryOperand &O,
                    const NamedPointers &All, Function IsExcused) {
  std::optional<Buffer> Reach = runtime().hostCalls().misfit(O);
  return Reach && !IsExcused() &&
         runtime().hostCalls().refuses(Call, O, *Reach, All);
}

static bool never() { return false; }

int checkGemm(const CudaCall &Call, const Product &P, const Matrix &A,
              const Matrix &B, const Matrix &C) {
  NamedPointers All{{{"A", A.Base}, {"B", B.Base}, {"C", C.Base}}};
  auto Input = [&](const char *Name, const Matrix &Of, int Op, int64_t Rows,
                   int64_t Columns) {
    return refuses(Call,
                   operandOf(Name, Of, Op ? Columns : Rows, Op ? Rows : Columns,
                             P.Count, false),
                   All, [&] { return mayBeZero(P.Alpha, P.ScaleType); });
  };
  return P.M > 0 && P.N > 0 && P.K >= 0 &&
                 (Input("A", A, P.OpA, P.M, P.K) ||
                  Input("B", B, P.OpB, P.K, P.N) ||
                  refuses(Call, operandOf("C", C, P.M, P.N, P.Count, true), All,
                          never))
             ? BadForCublas
             : abi::PassOn;
}

template <class Function>
static Function sibling(const CudaCall &Call, const char *Name) {
  return reinterpret_cast<Function>(runtime().libraries().sibling(
      reinterpret_cast<void *>(Call.Real), Name, libraryOf(Name)));
}

using GetAttribute = int (*)(void *Of, int Which, void *, size_t, size_t *);

/// 0 if the library does not know it.
template <class T> static T attribute(GetAttribute Get, void *Of, int Which) {
  T Value = 0;
  size_t Written = 0;
  Get(Of, Which, &Value, sizeof Value, &Written);
  return Value;
}

int checkMatmul(const CudaCall &Call, void *Operation,
                const std::array<Described, 4> &Operands) {
  enum { Type, Order, Rows, Columns, Leading, Count, Stride, Plane, BatchMode };
  enum { ByColumns, ByRows };
  enum { ScaleType = 1, PointerMode };
  auto Get = sibling<GetAttribute>(Call, "cublasLtMatrixLayoutGetAttribute");
  if (!Get || !Operation)
    return abi::PassOn;
  const Described &Result = Operands.back();
  NamedPointers All;
  for (size_t I = 0; I < All.size(); ++I)
    All[I] = {Operands[I].Name, Operands[I].Base};
  for (const Described &D : Operands) {
    if (!D.Layout ||
        (&D != &Result && D.Base == Result.Base && D.Layout == Result.Layout))
      continue;
    auto Small = [&](int Which) {
      return attribute<int32_t>(Get, D.Layout, Which);
    };
    auto Large = [&](int Which) {
      return attribute<int64_t>(Get, D.Layout, Which);
    };
    int How = Small(Order), Number = Small(Count);
    if (How != ByColumns && How != ByRows)
      continue;
    Matrix Of{D.Base, Small(Type), Large(Leading),
              Number > 1 ? Large(Stride) : 0};
    auto IsExcused = [&] {
      auto Ask = sibling<GetAttribute>(Call, "cublasLtMatmulDescGetAttribute");
      auto IsEmpty = [&](int Which) {
        return !attribute<int64_t>(Get, Result.Layout, Which);
      };
      // Two planes, or a list of pointers, have other extents.
      return !Ask || !Result.Layout || IsEmpty(Rows) || IsEmpty(Columns) ||
             Large(Plane) || Small(BatchMode) ||
             (&D != &Result &&
              mayBeZero(D.Scale,
                        attribute<int32_t>(Ask, Operation, ScaleType)));
    };
    if (refuses(Call,
                operandOf(D.Name, Of, Large(How == ByRows ? Columns : Rows),
                          Large(How == ByRows ? Rows : Columns), Number,
                          &D == &Result),
                All, IsExcused))
      return BadForCublas;
  }
  return abi::PassOn;
}

int checkCollective(const CudaCall &Call, SharedBuffer Sent,
                    SharedBuffer Received, uint64_t Count, int Type, int Root,
                    void *Ranks) {
  // By ncclDataType_t.
  constexpr unsigned Sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  // It gives -1 if that cannot be told.
  auto Ask = [&](const char *Name) {
    auto Get = sibling<int (*)(void *, int *)>(Call, Name);
    int Value = -1;
    return Get && Get(Ranks, &Value) == 0 ? Value : -1;
  };
  auto Refuses = [&](const char *Name, SharedBuffer Own, bool IsWritten) {
    bool IsEach = Own.Holds == Share::All || Own.Holds == Share::AllAtRoot;
    if (Own.Holds == Share::None ||
        (Own.Holds >= Share::OneAtRoot && Ask("ncclCommUserRank") != Root))
      return false;
    Wide Bytes = Wide(Count) * Sizes[Type] *
                 (IsEach ? std::max(Ask("ncclCommCount"), 1) : 1);
    return refuses(
        Call,
        {Name, Own.Base, uint64_t(std::min<Wide>(Bytes, INT64_MAX)), IsWritten},
        {{{"sendbuff", Sent.Base}, {"recvbuff", Received.Base}}}, never);
  };
  return Ranks && unsigned(Type) < std::size(Sizes) &&
                 (Refuses("sendbuff", Sent, false) ||
                  Refuses("recvbuff", Received, true))
             ? BadForNccl
             : abi::PassOn;
}

} // namespace gpubounds::handlers
