// Accepts a launch written k << <a, b >> >(x), as nvcc does. Editors that do
// not know CUDA leave it so.
#pragma once

namespace clang {
class Preprocessor;
} // namespace clang

namespace gpubounds {

/// It must be called before the main file is entered.
void joinLaunchBrackets(clang::Preprocessor &PP);

} // namespace gpubounds
