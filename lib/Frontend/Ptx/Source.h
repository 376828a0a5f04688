// The PTX in a part of an image, whichever form that has.
#pragma once

#include "Format/Images.h"
#include "Ptx/Syntax.h"

namespace gpubounds {

/// Stands for the PTX itself, as the file of a position.
constexpr llvm::StringLiteral PtxFileName = "<ptx>";

llvm::StringRef withoutByteOrderMark(llvm::StringRef Text);

struct PtxSource {
  static llvm::Expected<std::unique_ptr<PtxSource>> read(const CodePart &Part);

  /// Gives each statement that has no line in the source its line in the PTX.
  void locateAll();

  std::string Text;
  ptx::Listing Whole; ///< It refers into the text.
};

} // namespace gpubounds
