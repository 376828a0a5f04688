// The PTX in a part of an image, whichever form that has.
#pragma once

#include "Format/Images.h"
#include "Ptx/Syntax.h"

namespace gpubounds {

struct PtxSource {
  static llvm::Expected<std::unique_ptr<PtxSource>> read(const CodePart &Part);

  std::string Text;
  ptx::Listing Whole; ///< It refers into the text.
};

} // namespace gpubounds
