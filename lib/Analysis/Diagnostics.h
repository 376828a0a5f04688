// Where findings and verdicts go.
#pragma once

#include "Format/Descriptor.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace gpubounds {

struct Note {
  Location Where;
  std::string Text;
};

class Diagnostics {
public:
  virtual ~Diagnostics() = default;
  /// A bug in the user's program.
  virtual void finding(const Location &Where, const llvm::Twine &Text,
                       llvm::ArrayRef<Note> Notes) = 0;
  virtual bool wantsRemarks() = 0;
  virtual void remark(const llvm::Instruction &About, Verdict Result,
                      const llvm::Twine &Text) = 0;
  /// Something that keeps gpubounds from doing its best. It never fails a
  /// build.
  virtual void limitation(const llvm::Twine &Text) = 0;
};

} // namespace gpubounds
