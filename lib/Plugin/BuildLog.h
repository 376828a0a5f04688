// One compilation's verdicts and findings, as JSON Lines for gpubounds report.
#pragma once

#include "Analysis/Diagnostics.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

namespace gpubounds {

class BuildLog {
public:
  BuildLog();

  void addKernel(const Kernel &K, const KernelDetails &Details);
  void addFinding(const Location &Where, llvm::StringRef Text,
                  llvm::ArrayRef<Note> Notes);
  /// The file's name follows from \p Source and \p Target, so a new build
  /// replaces it, whole, and parallel ones do not meet.
  llvm::Error write(llvm::StringRef Folder, llvm::StringRef Source,
                    llvm::StringRef Target) const;

private:
  void add(llvm::StringRef Kind, const Location &Where,
           llvm::json::Object Rest);

  llvm::SmallString<128> Directory;
  std::string Lines;
};

} // namespace gpubounds
