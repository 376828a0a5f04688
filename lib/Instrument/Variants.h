// Makes the copies of kernels and functions that carry checks.
#pragma once

#include "Analysis/Accesses.h"
#include "Format/DeviceAbi.h"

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
  /// Where in the whole array \p Address is, if address() gave it.
  std::optional<unsigned> numberAt(llvm::Value *Address) const;
};

/// The checked copy of \p Original, which is declared if need be. It takes what
/// abi::FunctionExtra lists.
llvm::Function &checkedFunction(llvm::Function &Original);

/// Calls a function of LookUp.cpp or Inspect.cpp. To the optimiser, it has
/// only the given effects.
llvm::CallInst *
callHelper(llvm::IRBuilder<> &B, llvm::StringRef Name, llvm::Type *Result,
           llvm::ArrayRef<llvm::Value *> Arguments,
           llvm::MemoryEffects Effects = llvm::MemoryEffects::unknown());

/// Whether \p F is one of those functions.
bool isHelper(const llvm::Function &F);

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

  /// A pointer to the launch's extras.
  llvm::Value *extras();
  /// A kernel's abi::Extra, or a function's abi::FunctionExtra.
  llvm::Value *extra(unsigned Index);
  /// If \p V is one of a kernel's extras.
  std::optional<unsigned> numberOfExtra(llvm::Value *V) const;
  llvm::Value *table();
  /// Of the pointer that enters a buffer, or that is a function's parameter.
  Position entryOf(unsigned Object);
  /// Its abi::BufferRoom.
  llvm::Value *roomOf(unsigned Buffer) {
    return extra(FirstExtraOfBuffer.at(Buffer) + abi::BufferRoom);
  }
  /// Its abi::BufferElements.
  llvm::Value *elementsOf(unsigned Buffer);

  KernelAccesses &Kernel;
  const Counters Counts;

private:
  void declareKernel();
  void separateSharedMemory();
  void keepArraysAligned();

  llvm::Function *Copy;
  llvm::ValueToValueMapTy Map;
  llvm::DenseMap<unsigned, unsigned> FirstExtraOfBuffer;
  /// A kernel's extras, where they are loaded yet. Empty for a function.
  llvm::SmallVector<llvm::Value *> Extras;
};

/// Whether \p F calls a function of the user's that was not inlined.
bool callsProgram(const llvm::Function &F);

} // namespace gpubounds
