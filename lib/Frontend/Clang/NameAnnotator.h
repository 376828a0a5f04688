// Passes the source's names to the pass, in the annotations of Signature.h.
#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace gpubounds {

/// It must see each declaration before code generation does.
std::unique_ptr<clang::ASTConsumer> createNameAnnotator();

} // namespace gpubounds
