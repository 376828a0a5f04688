// Makes the copies of kernels and functions that carry checks.
#pragma once

#include "Analysis/Accesses.h"
#include "Contract/DeviceAbi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

#include <array>

namespace gpubounds {

/// Where a pointer points, in 64-bit integers as in abi::FaultRecord.
struct Position {
  llvm::Value *Origin = nullptr, *Start = nullptr, *Offset = nullptr,
              *ObjectBytes = nullptr;

  static constexpr auto parts() {
    return std::array{&Position::Origin, &Position::Start, &Position::Offset,
                      &Position::ObjectBytes};
  }
};

/// The module's array of counters, and where a kernel's own start.
struct Counters {
  llvm::Constant *Array;
  unsigned First;

  /// As an integer.
  llvm::Constant *address(unsigned Index) const;
};

/// The checked copy of \p Original, which is declared if need be. After its own
/// parameters it takes the fixed extras, then a Position for each pointer.
llvm::Function &checkedFunction(llvm::Function &Original);

/// Calls a function of LookUp.cpp or RecordFault.cpp. To the optimiser, it has
/// only the given effects.
llvm::CallInst *
callHelper(llvm::IRBuilder<> &B, llvm::StringRef Name, llvm::Type *Result,
           llvm::ArrayRef<llvm::Value *> Arguments,
           llvm::MemoryEffects Effects = llvm::MemoryEffects::unknown());

/// A copy of a clean kernel, with the extra parameters that DeviceAbi.h lists,
/// or of a clean function.
class KernelVariant {
public:
  /// A function's copy goes \p Into its checkedFunction().
  KernelVariant(KernelAccesses &Kernel, Counters Counts,
                llvm::Function *Into = nullptr);

  llvm::Function &function() const { return *Copy; }
  /// What stands here for \p InClean.
  llvm::Value *operator()(llvm::Value *InClean);

  llvm::Value *extra(unsigned Index) const;
  llvm::Value *table() const { return extra(abi::ExtraTable); }
  /// Of the pointer that enters a buffer, or that is a function's parameter.
  Position entryOf(unsigned Object) const;

  /// Whether the extra parameters still fit.
  static bool isPossible(const KernelAccesses &Kernel);

  KernelAccesses &Kernel;
  const Counters Counts;

private:
  void declareKernel();
  void separateSharedMemory();
  void keepArraysAligned();

  llvm::Function *Copy;
  llvm::ValueToValueMapTy Map;
  llvm::DenseMap<unsigned, unsigned> FirstExtraOfBuffer;
};

/// Makes sure that a kernel's variant builds, and launches wherever the
/// original does.
void setLaunchBounds(llvm::Function &Variant, bool IsRelocatable);

} // namespace gpubounds
