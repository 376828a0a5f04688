// Marks the pointers that enter a part of an object. A mark is a GEP that moves
// by nothing, so code that does not know it sees through it.
#pragma once

#include "llvm/IR/Instructions.h"

namespace gpubounds {

/// The front end puts this on a field, with "KIND,BYTES,ELEMENT BYTES,NAME".
constexpr llvm::StringLiteral MemberAnnotation = "gpubounds.member:";
/// And this on the subscript operator of a span or an mdspan, with the bytes of
/// an element, the type's name, and for each index after a ';' either
/// "IS SIGNED,EXTENT" or "IS SIGNED,OFFSET IN THE OBJECT,BYTES".
constexpr llvm::StringLiteral ExtentsAnnotation = "gpubounds.extents:";
/// Holds that text on the function.
constexpr llvm::StringLiteral ExtentsMetadata = "gpubounds.extents";

enum class PartKind : uint8_t {
  Member,   ///< An array in a struct, with more after it.
  Tail,     ///< One at the end, which may be longer unless more follows.
  OpenTail, ///< One at the end that is declared with at most one element.
  Followed, ///< A struct that ends in a Tail, with more after it.
  Row,      ///< What one subscript may reach.
  Declared, ///< By GPUBOUNDS_PART.
};

struct PartMark {
  PartKind Kind;
  llvm::StringRef Name;
  uint64_t ElementBytes;
  llvm::Value *Bytes;
  /// How far into the part the pointer is. Null stands for 0 in addMark.
  llvm::Value *Into = nullptr;
};

/// Gives \p Pointer, marked just before \p Before.
llvm::Instruction *addMark(llvm::Value *Pointer, const PartMark &Mark,
                           llvm::Instruction &Before);
std::optional<PartMark> markOf(const llvm::Value *V);

/// The inliner would drop a mark, so these turn each into a call and back.
void hideMarks(llvm::Function &F);
void showMarks(llvm::Function &F);

/// Whether \p F is a global function named \p Name, in C or C++.
bool isFromHeader(const llvm::Function &F, llvm::StringRef Name);
/// Whether \p V is the call behind GPUBOUNDS_PART.
bool declaresPart(const llvm::Value &V);
/// The text after MemberAnnotation, if \p I is such an annotation.
std::optional<llvm::StringRef> memberAnnotationOf(const llvm::Instruction &I);

/// Removes the marks, and what they are made from. That leaves the code as
/// clang would have made it without the plugin.
void removeMarks(llvm::Module &M);

} // namespace gpubounds
