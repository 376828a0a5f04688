// Runs the programs of one build, and keeps the files between them.
#pragma once

#include "Tools/Nvcc/NvccFlags.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringSet.h"

namespace gpubounds {

/// A program failed, and has said why.
struct StepFailed : llvm::ErrorInfo<StepFailed> {
  explicit StepFailed(int Status) : Status(Status) {}
  void log(llvm::raw_ostream &Out) const override {
    Out << "status " << Status;
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  int Status;
  static char ID;
};

class Steps {
public:
  Steps(const NvccCommand &Command, bool Echoes)
      : Command(Command), Echoes(Echoes) {}
  Steps(const Steps &) = delete;
  Steps &operator=(const Steps &) = delete;
  ~Steps();

  llvm::Error run(const Words &Step) const;
  /// The path for an intermediate file of \p Source. No two are the same.
  llvm::Expected<std::string> scratch(llvm::StringRef Source,
                                      const llvm::Twine &Ending);
  /// What -o and -odir make of a result's usual name.
  std::string output(const llvm::Twine &Usual) const;

private:
  const NvccCommand &Command;
  bool Echoes;
  llvm::SmallString<128> Temporary;
  llvm::StringSet<> Taken;
};

} // namespace gpubounds
