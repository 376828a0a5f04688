// What the functions of a lifted module share: variables, callees and sources.
#pragma once

#include "Frontend/Ptx/Lifter.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DIBuilder.h"

namespace gpubounds::ptx {

class ModuleLifter {
public:
  ModuleLifter(const Listing &Whole, llvm::Module &Into,
               llvm::StringRef Architecture,
               llvm::function_ref<bool(llvm::StringRef)> IsLibrary);
  llvm::Error run(const Function &Kernel);

  /// Lifting goes on after this, but its result is thrown away.
  void refuse(const llvm::Twine &Why);
  bool hasRefused() const { return !Problem.empty(); }

  /// Whether only the compiler indexes shared memory.
  bool indexesSharedItself() const;

  /// A device function takes the address of each parameter that is an array
  /// and, if it has a body, then that of its result.
  llvm::Function &declare(const Function &F);
  /// Null if the module has none of that name.
  llvm::GlobalVariable *variable(llvm::StringRef Name);
  llvm::GlobalVariable *variable(const Declaration &D);
  /// Its frames in the user's files, or else its innermost in a library's, or
  /// null.
  llvm::DILocation *locate(unsigned Position, llvm::Function &In,
                           bool IsLibrarys);

  const Listing &Whole;

private:
  void makeKernel(const Function &F, llvm::Function &Kernel);
  void addLaunchBounds(const Function &F, llvm::Function &Kernel);

  llvm::Module &Into;
  llvm::StringRef Architecture;
  llvm::DIBuilder Debug;
  llvm::DenseMap<uint64_t, llvm::DIFile *> Files, LibraryFiles;
  llvm::MapVector<const Function *, llvm::Function *> Functions;
  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<const Declaration *, 1>>
      Declared;
  llvm::DenseMap<const Declaration *, llvm::GlobalVariable *> Variables;
  std::string Problem;
};

/// The registers that \p F shows to hold nothing but pointers.
llvm::DenseSet<llvm::StringRef> pointerRegistersOf(const Function &F);
/// Those that are taken for addresses as they are, with nothing added.
llvm::DenseSet<llvm::StringRef> addressRegistersOf(const Function &F);
/// Triton passes addresses between threads in shared memory. For each load of
/// one, this gives the parameter that it comes from, if there is only one.
llvm::DenseMap<const Statement *, llvm::StringRef>
stagedPointersOf(const Function &Kernel, const Listing &Whole);

void liftBody(const Function &From, llvm::Function &To, ModuleLifter &Shared);

} // namespace gpubounds::ptx
