// Reasons for a verdict that the verifier acts on, besides showing them.
#pragma once

namespace gpubounds {

constexpr const char *OnlyCompilerIndexes =
    "only the compiler indexes its memory";
constexpr const char *ReadsByDescriptor =
    "it is not known which array its matrix descriptor leads to";

} // namespace gpubounds
