// The arithmetic that libdevice is written in. Approximate instructions get
// exact results, so the last bits can differ from a GPU's.
#include "Builtins.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <cfenv>
#include <cmath>
#include <functional>
#include <limits>

using namespace llvm;

namespace cudadouble {
namespace {

/// Volatile operands keep the operation between the two changes of mode.
template <int Mode, class Fn, class... T>
auto rounded(Fn Operation, volatile T... Operands) {
  std::fesetround(Mode);
  volatile auto Result = Operation(+Operands...);
  std::fesetround(FE_TONEAREST);
  return +Result;
}

template <int Mode, class To, class From> To convert(From X) {
  if constexpr (std::is_floating_point_v<To>) {
    return rounded<Mode>([](From A) { return static_cast<To>(A); }, X);
  } else {
    using Limits = std::numeric_limits<To>;
    X = rounded<Mode>([](From A) { return std::nearbyint(A); }, X);
    if (X >= static_cast<From>(Limits::max()))
      return Limits::max();
    if (X <= static_cast<From>(Limits::min()))
      return Limits::min();
    return std::isnan(X) ? 0 : static_cast<To>(X);
  }
}

template <int Mode, class T>
void addRounded(Builtins &B, const std::string &Rounding, const char *Type) {
  auto Add = [&](const char *Name, auto Function) {
    B.add("llvm.nvvm." + (Name + Rounding) + "." + Type, Function);
  };
  Add("add", [](T X, T Y) { return rounded<Mode>(std::plus<T>(), X, Y); });
  Add("mul",
      [](T X, T Y) { return rounded<Mode>(std::multiplies<T>(), X, Y); });
  Add("div", [](T X, T Y) { return rounded<Mode>(std::divides<T>(), X, Y); });
  Add("rcp", [](T X) { return rounded<Mode>(std::divides<T>(), T{1}, X); });
  Add("sqrt",
      [](T X) { return rounded<Mode>([](T A) { return std::sqrt(A); }, X); });
  Add("fma", [](T X, T Y, T Z) {
    return rounded<Mode>([](auto... A) { return std::fma(A...); }, X, Y, Z);
  });
  auto AddInteger = [&](const char *Name, auto Zero) {
    using Int = decltype(Zero);
    B.add(Twine("llvm.nvvm.") + Type + "2" + Name + Rounding,
          convert<Mode, Int, T>);
    B.add(Twine("llvm.nvvm.") + Name + "2" + Type + Rounding,
          convert<Mode, T, Int>);
  };
  AddInteger("i", int32_t{});
  AddInteger("ui", uint32_t{});
  AddInteger("ll", int64_t{});
  AddInteger("ull", uint64_t{});
}

template <int Mode> void addMode(Builtins &B, const std::string &Rounding) {
  addRounded<Mode, float>(B, Rounding, "f");
  addRounded<Mode, double>(B, Rounding, "d");
  B.add("llvm.nvvm.d2f" + Rounding, convert<Mode, float, double>);
}

template <class T> void addReal(Builtins &B, StringRef Old, StringRef New) {
  // LLVM is moving these intrinsics from one style of suffix to the other.
  auto Add = [&](StringRef Name, auto Function) {
    for (StringRef Suffix : {Old, New})
      B.add("llvm.nvvm." + Name + "." + Suffix, Function);
  };
  Add("fabs", [](T X) { return std::fabs(X); });
  Add("floor", [](T X) { return std::floor(X); });
  Add("ceil", [](T X) { return std::ceil(X); });
  Add("trunc", [](T X) { return std::trunc(X); });
  Add("round", [](T X) { return std::nearbyint(X); });
  Add("fmin", [](T X, T Y) { return std::fmin(X, Y); });
  Add("fmax", [](T X, T Y) { return std::fmax(X, Y); });
  Add("saturate", [](T X) { return std::fmin(std::fmax(X, T{0}), T{1}); });
  Add("sqrt", [](T X) { return std::sqrt(X); });
  Add("sqrt.approx", [](T X) { return std::sqrt(X); });
  Add("rsqrt.approx", [](T X) { return 1 / std::sqrt(X); });
  Add("rcp.approx", [](T X) { return 1 / X; });
  Add("div.approx", [](T X, T Y) { return X / Y; });
  Add("ex2.approx", [](T X) { return std::exp2(X); });
  Add("lg2.approx", [](T X) { return std::log2(X); });
  Add("sin.approx", [](T X) { return std::sin(X); });
  Add("cos.approx", [](T X) { return std::cos(X); });
}

template <class T, class Wide> T multiplyHigh(T X, T Y) {
  return static_cast<Wide>(X) * Y >> 8 * sizeof(T);
}

/// Comes back in two registers, as LLVM's { i32, i32 } does.
struct Halves {
  uint64_t Low, High;
};

} // namespace

void addMath(Builtins &B) {
  addMode<FE_TONEAREST>(B, ".rn");
  addMode<FE_TOWARDZERO>(B, ".rz");
  addMode<FE_DOWNWARD>(B, ".rm");
  addMode<FE_UPWARD>(B, ".rp");
  addReal<float>(B, "f", "f32");
  addReal<double>(B, "d", "f64");

  B.add("llvm.nvvm.mulhi.i", multiplyHigh<int32_t, int64_t>);
  B.add("llvm.nvvm.mulhi.ui", multiplyHigh<uint32_t, uint64_t>);
  B.add("llvm.nvvm.mulhi.ll", multiplyHigh<int64_t, __int128_t>);
  B.add("llvm.nvvm.mulhi.ull", multiplyHigh<uint64_t, __uint128_t>);
  B.add("llvm.nvvm.mul24.ui",
        [](uint32_t X, uint32_t Y) { return (X & 0xffffff) * (Y & 0xffffff); });
  B.add("llvm.nvvm.mul24.i", [](uint32_t X, uint32_t Y) {
    return static_cast<uint32_t>(SignExtend64<24>(X) * SignExtend64<24>(Y));
  });
  B.add("llvm.nvvm.d2i.lo",
        [](double X) { return Lo_32(bit_cast<uint64_t>(X)); });
  B.add("llvm.nvvm.d2i.hi",
        [](double X) { return Hi_32(bit_cast<uint64_t>(X)); });
  B.add("llvm.nvvm.lohi.i2d", [](uint32_t Low, uint32_t High) {
    return bit_cast<double>(Make_64(High, Low));
  });

  // The inline assembly in logf, powf, sinf and their like.
  B.add("rcp.approx.f32 $0, $1;", [](float X) { return 1 / X; });
  B.add("{ mad.lo.cc.u32 $0, $2, $3, $4; madc.hi.u32 $1, $2, $3, 0; }",
        [](uint32_t X, uint32_t Y, uint32_t Z) {
          uint64_t Sum = uint64_t{X} * Y + Z;
          return Halves{Lo_32(Sum), Hi_32(Sum)};
        });
}

} // namespace cudadouble
