// The steps that make a clean copy. Each is a pass in opt too.
#pragma once

#include "llvm/IR/PassManager.h"

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace gpubounds {

enum class Rewrite : uint8_t {
#define REWRITE(Id, Name, ...) Id,
#include "Normalize/Rewrites.def"
};

/// The one whose pass is named \p Wanted.
std::optional<Rewrite> rewriteNamed(llvm::StringRef Wanted);

/// Returns whether \p F may have changed.
bool apply(Rewrite Step, llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// In a build with assertions, these end the compilation if the IR is broken.
void verifyAfter(llvm::StringRef Step, const llvm::Function &F);
void verifyAfter(llvm::StringRef Step, const llvm::Module &M);

/// Strips poison flags, value metadata and llvm.assume, and notes the flags.
void stripAssumptions(llvm::Function &F);
/// Removes branches into __builtin_unreachable. The optimiser deletes them
/// from the original, so they guard nothing.
void removeUnreachableGuards(llvm::Function &F);
/// The intrinsic for mapa. The result has the type of \p Address.
llvm::Value *mapToRank(llvm::Value *Address, llvm::Value *Rank, bool IsGeneric,
                       llvm::IRBuilderBase &B);
/// Turns mapa, and inline PTX that reads the number of a lane, a thread or a
/// block, into intrinsics.
void exposeSpecialRegisters(llvm::Function &F);
/// Marks where \p F enters a part of an object, which inlining would erase.
void markParts(llvm::Function &F);
/// SROA would give an index that is not initialised whatever value suits it.
void freezeUninitialised(llvm::Function &F);
/// Copies each by-value struct that the kernel writes to into a local, so that
/// the parameters themselves always hold what the host passed.
void copyWrittenParameters(llvm::Function &Kernel);
/// Gives an array with a variable index a variable of its own. SROA would give
/// up on its whole struct, whose pointers would then be looked up on the GPU.
bool splitOffIndexedArrays(llvm::Function &F,
                           llvm::FunctionAnalysisManager &FAM);
/// Runs SROA on the allocas whose every use is visibly in bounds. SROA would
/// delete an access that is not.
bool promoteSafeLocals(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
/// Peels one round for each element off a loop that indexes an array in a
/// kernel's parameters, so that each size or stride is a value of the launch.
bool peelLoopOverParameters(llvm::Function &Kernel,
                            llvm::FunctionAnalysisManager &FAM);
/// Where a local holds only pointers into one object, makes what is loaded from
/// it an offset from that. A lookup is slow, and would not find shared memory.
bool exposeLocalPointers(llvm::Function &F);
/// Does the like for a local or a shared table of pointers into any variables.
bool tagTables(llvm::Function &F);
/// Tests each indirect call in \p F against those of \p Targets that have its
/// type. The call itself stays, for any other target.
bool promoteIndirectCalls(llvm::Function &F,
                          llvm::ArrayRef<llvm::Function *> Targets);

} // namespace gpubounds
