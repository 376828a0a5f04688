// What it takes to make a function of a row of CudaCalls.def.
#pragma once

#include "Format/Abi.h"

#include <cuda.h>
#include <driver_types.h>

#include <string_view>
#include <utility>

namespace gpubounds {

/// "cuMemcpyDtoH" for "cuMemcpyDtoH_v2_ptds".
constexpr std::string_view stemOf(std::string_view Symbol) {
  Symbol.remove_prefix(Symbol.find_first_not_of('_'));
  return Symbol.substr(0, Symbol.find('_'));
}
constexpr bool has(std::string_view Symbol, std::string_view Part) {
  return Symbol.find(Part) != std::string_view::npos;
}
constexpr bool isPerThread(std::string_view Symbol) {
  return has(Symbol, "_pt");
}

/// Part of the name of the file that defines \p Symbol.
constexpr const char *libraryOf(std::string_view Symbol) {
  return Symbol.substr(0, 8) == "cublasLt" ? "/libcublasLt.so"
         : Symbol.substr(0, 6) == "cublas" ? "/libcublas.so"
         : Symbol.substr(0, 4) == "nccl"   ? "/libnccl.so"
                                           : "/libcuda.so";
}
constexpr bool isDrivers(std::string_view Symbol) {
  return libraryOf(Symbol) == std::string_view("/libcuda.so");
}

template <class Signature> struct Row;
template <class... Ts> struct Row<int(Ts...)> {
  /// Calls \p Function with the arguments of \p C.
  template <class F> static int unpack(const abi::Call &C, F Function) {
    return unpack(C, Function, std::index_sequence_for<Ts...>());
  }

  /// Gives a function that hands a call of \p Real to \p Handle, if that is not
  /// null. \p C says who makes it.
  static auto through(abi::Handler Handle, int (*Real)(Ts...), abi::Call C) {
    return [=](Ts... Values) mutable {
      if (!Handle)
        return Real(Values...);
      void *Arguments[] = {&Values..., nullptr};
      C.Arguments = Arguments, C.Real = reinterpret_cast<void (*)()>(Real);
      C.Run = [](const abi::Call *Made) {
        return unpack(*Made, reinterpret_cast<int (*)(Ts...)>(Made->Real));
      };
      int Status = Handle(&C);
      return Status == abi::PassOn ? Real(Values...) : Status;
    };
  }

private:
  template <class F, size_t... Indices>
  static int unpack(const abi::Call &C, F Function,
                    std::index_sequence<Indices...>) {
    return Function(*static_cast<Ts *>(C.Arguments[Indices])...);
  }
};

} // namespace gpubounds

/// The driver's calls that come before all others, as Each(class, symbol,
/// since, types).
// clang-format off
#define GPUBOUNDS_FIRST_CALLS(Each)                                                \
  Each(Finder, "cuGetProcAddress", 11030, (const char *, void **, int, cuuint64_t)) \
  Each(Finder, "cuGetProcAddress_v2", 12000, (const char *, void **, int, cuuint64_t, void *)) \
  Each(Starter, "cuInit", 12000, (unsigned)) \
  Each(TableFinder, "cuGetExportTable", 12000, (const void **, const CUuuid *))
// clang-format on

// These name a row's types, as parameters and as arguments.
#define GPUBOUNDS_PARAMETERS(...)                                              \
  (GPUBOUNDS_EACH(GPUBOUNDS_PARAMETER, __VA_ARGS__))
#define GPUBOUNDS_ARGUMENTS(...)                                               \
  (GPUBOUNDS_EACH(GPUBOUNDS_ARGUMENT, __VA_ARGS__))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUBOUNDS_PARAMETER(Type, Name) Type Name
// NOLINTEND(bugprone-macro-parentheses)
#define GPUBOUNDS_ARGUMENT(Type, Name) Name
#define GPUBOUNDS_EACH(F, ...)                                                 \
  __VA_OPT__(GPUBOUNDS_PICK(__VA_ARGS__, 23, 22, 21, 20, 19, 18, 17, 16, 15,   \
                            14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2,        \
                            1, )(F, __VA_ARGS__))
#define GPUBOUNDS_PICK(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R,   \
                       S, T, U, V, W, Count, ...)                              \
  GPUBOUNDS_EACH##Count
#define GPUBOUNDS_EACH1(F, T) F(T, A1)
#define GPUBOUNDS_EACH2(F, T, ...) F(T, A2), GPUBOUNDS_EACH1(F, __VA_ARGS__)
#define GPUBOUNDS_EACH3(F, T, ...) F(T, A3), GPUBOUNDS_EACH2(F, __VA_ARGS__)
#define GPUBOUNDS_EACH4(F, T, ...) F(T, A4), GPUBOUNDS_EACH3(F, __VA_ARGS__)
#define GPUBOUNDS_EACH5(F, T, ...) F(T, A5), GPUBOUNDS_EACH4(F, __VA_ARGS__)
#define GPUBOUNDS_EACH6(F, T, ...) F(T, A6), GPUBOUNDS_EACH5(F, __VA_ARGS__)
#define GPUBOUNDS_EACH7(F, T, ...) F(T, A7), GPUBOUNDS_EACH6(F, __VA_ARGS__)
#define GPUBOUNDS_EACH8(F, T, ...) F(T, A8), GPUBOUNDS_EACH7(F, __VA_ARGS__)
#define GPUBOUNDS_EACH9(F, T, ...) F(T, A9), GPUBOUNDS_EACH8(F, __VA_ARGS__)
#define GPUBOUNDS_EACH10(F, T, ...) F(T, A10), GPUBOUNDS_EACH9(F, __VA_ARGS__)
#define GPUBOUNDS_EACH11(F, T, ...) F(T, A11), GPUBOUNDS_EACH10(F, __VA_ARGS__)
#define GPUBOUNDS_EACH12(F, T, ...) F(T, A12), GPUBOUNDS_EACH11(F, __VA_ARGS__)
#define GPUBOUNDS_EACH13(F, T, ...) F(T, A13), GPUBOUNDS_EACH12(F, __VA_ARGS__)
#define GPUBOUNDS_EACH14(F, T, ...) F(T, A14), GPUBOUNDS_EACH13(F, __VA_ARGS__)
#define GPUBOUNDS_EACH15(F, T, ...) F(T, A15), GPUBOUNDS_EACH14(F, __VA_ARGS__)
#define GPUBOUNDS_EACH16(F, T, ...) F(T, A16), GPUBOUNDS_EACH15(F, __VA_ARGS__)
#define GPUBOUNDS_EACH17(F, T, ...) F(T, A17), GPUBOUNDS_EACH16(F, __VA_ARGS__)
#define GPUBOUNDS_EACH18(F, T, ...) F(T, A18), GPUBOUNDS_EACH17(F, __VA_ARGS__)
#define GPUBOUNDS_EACH19(F, T, ...) F(T, A19), GPUBOUNDS_EACH18(F, __VA_ARGS__)
#define GPUBOUNDS_EACH20(F, T, ...) F(T, A20), GPUBOUNDS_EACH19(F, __VA_ARGS__)
#define GPUBOUNDS_EACH21(F, T, ...) F(T, A21), GPUBOUNDS_EACH20(F, __VA_ARGS__)
#define GPUBOUNDS_EACH22(F, T, ...) F(T, A22), GPUBOUNDS_EACH21(F, __VA_ARGS__)
#define GPUBOUNDS_EACH23(F, T, ...) F(T, A23), GPUBOUNDS_EACH22(F, __VA_ARGS__)
#define GPUBOUNDS_JOIN(A, B) GPUBOUNDS_JOINED(A, B)
#define GPUBOUNDS_JOINED(A, B) A##B
