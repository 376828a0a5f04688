// Integer expressions over the values of a launch.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace gpubounds {

using Wide = __int128;

constexpr Wide pow2(unsigned Exponent) { return Wide(1) << Exponent; }
constexpr Wide gcd(Wide A, Wide B) {
  return B ? gcd(B, A % B) : A < 0 ? -A : A;
}
std::string toString(Wide Value);

enum class InputKind : uint8_t {
  Field,   ///< A scalar in the kernel's parameters.
  GridDim, ///< Indexed by axis, as are the next three.
  BlockDim,
  BlockIdx,
  ThreadIdx,
  DynamicShared, ///< Bytes of dynamic shared memory.
  BytesBefore,   ///< From a buffer's start to the pointer that was passed.
  BytesAfter,    ///< From that pointer to the buffer's end.
  GlobalIdx,     ///< BlockIdx * BlockDim + ThreadIdx.
  Counter,       ///< The rounds that a loop has completed.
  Symbol,        ///< A value that is not known.
  Skew,          ///< A buffer's pointer modulo 16, or -1 if it is null.
  ClusterBlocks, ///< The fewest that a cluster has.
  Last = ClusterBlocks
};

struct Input {
  InputKind Kind = InputKind::Field;
  uint32_t Index = 0;
};

/// Operations on unbounded integers. A condition is a value that is true when
/// it is not negative, so Min is "and" and Max is "or".
enum class Op : uint8_t {
  Constant,
  Input,
  Add,
  Mul,
  Div, ///< Rounds down. 0 if the divisor is not positive.
  Mod, ///< A - B * Div(A, B).
  Min,
  Max,
  BitAnd,
  Pow2,   ///< 2 to the power of A, with A clamped to 0..63.
  Select, ///< B if A is true, else C.
  Wrap,   ///< A, wrapped into the C values from B on.
  Last = Wrap
};

unsigned numOperands(Op Operation);

/// Nothing if the result does not fit, so that no overflow goes unnoticed.
std::optional<Wide> apply(Op Operation, Wide A, Wide B = 0, Wide C = 0);

using ExprId = uint32_t;

struct Expr {
  Op Operation = Op::Constant;
  ExprId Operands[3] = {};
  Input Source;
  Wide Value = 0;
};

/// Operands come before their users.
using ExprList = std::vector<Expr>;

/// Evaluates the last of \p Exprs. \p Values is scratch space.
template <class ReadInput>
std::optional<Wide> evaluate(const ExprList &Exprs, ReadInput Read,
                             std::vector<Wide> &Values) {
  if (Values.size() < Exprs.size())
    Values.resize(Exprs.size());
  std::optional<Wide> Result;
  for (size_t I = 0; I < Exprs.size(); ++I) {
    const Expr &E = Exprs[I];
    if (E.Operation == Op::Constant)
      Result = E.Value;
    else if (E.Operation == Op::Input)
      Result = Read(E.Source);
    else
      Result = apply(E.Operation, Values[E.Operands[0]], Values[E.Operands[1]],
                     Values[E.Operands[2]]);
    if (!Result)
      return std::nullopt;
    Values[I] = *Result;
  }
  return Result;
}

/// Builds expressions, sharing equal ones and folding constants.
class ExprBuilder {
public:
  ExprId constant(Wide Value);
  ExprId input(Input Source);
  ExprId make(Op Operation, ExprId A, ExprId B = 0, ExprId C = 0);

  const Expr &operator[](ExprId Id) const { return Exprs[Id]; }
  const ExprList &all() const { return Exprs; }
  std::optional<Wide> asConstant(ExprId Id) const;

  /// Only what \p Root depends on, ending with \p Root. \p NewIds is told
  /// where each has gone.
  ExprList extract(ExprId Root, std::vector<ExprId> *NewIds = nullptr) const;

private:
  ExprId intern(const Expr &E);

  using Key = std::tuple<Op, ExprId, ExprId, ExprId, InputKind, uint32_t, Wide>;
  ExprList Exprs;
  std::map<Key, ExprId> Known;
};

} // namespace gpubounds
