// Each pointer that may reach a launch gets an abi::PointerOrigin on the stack,
// and each holder of such pointers an abi::OriginTable. The shim fills them.
#pragma once

#include "Host/Calls.h"
#include "Host/Origins/Holders.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace gpubounds {

class OriginTracer {
public:
  explicit OriginTracer(llvm::Module &M)
      : M(M), Null(llvm::ConstantPointerNull::get(
                  llvm::PointerType::getUnqual(M.getContext()))) {}

  // Origins.cpp: starts at the launches.

  /// Gives the calls that it has added and that may make a report.
  llvm::SmallVector<llvm::CallBase *> run();

private:
  void traceLaunch(llvm::CallBase &Launch, unsigned ListArgument);
  /// Works back from what is demanded, until nothing more is.
  void finish();
  /// A function's notes must be cheap, and must last as long as its variables.
  bool mayHaveNotes(const llvm::Function &F);
  llvm::AllocaInst *newLocal(llvm::Function &F, size_t Bytes);
  llvm::CallInst *callShim(llvm::Instruction &Before, llvm::StringRef Name,
                           llvm::ArrayRef<llvm::Value *> Arguments);
  llvm::Value *number(uint64_t N, unsigned Bits = 64);
  /// All kernels' stubs have one, as a launch may go through a pointer.
  llvm::Value *keyOf(const llvm::Function *F);
  static bool isStub(const llvm::Function *F);
  /// One that may be traced in place of \p Callee, or null. It is a copy, so
  /// that other callers pay nothing, unless that is traced already.
  llvm::Function *ownCopy(llvm::Function *Callee);

  // Pointers.cpp: follows pointers through steps, arguments and results.

  /// Null if there is nothing to know but the pointer itself.
  llvm::Value *originOf(llvm::Value *Pointer);
  /// The same, for a pointer that is stepped from \p Pointer at \p At.
  llvm::Value *baseOf(llvm::Value *Pointer, llvm::Instruction &At);
  llvm::Value *find(llvm::Value *Pointer);
  llvm::Value *ofCall(llvm::CallBase &Call);
  /// \p Pointer is \p Call's result, or that \p Member of it.
  llvm::Value *ofResult(llvm::Instruction &Pointer, llvm::CallBase &Call,
                        unsigned Member);
  void passResult(llvm::Function &F, unsigned Member);
  void pass(llvm::CallBase &Call, unsigned Argument);

  // Tables.cpp: follows them through memory.

  /// Where an address lies in its holder. The table is Null if there is none.
  struct Place {
    llvm::Value *Table, *Offset;
  };
  Place placeOf(llvm::Value *Address, llvm::Instruction &At);
  Place placeIn(llvm::Value &Holder, llvm::Value *Address,
                llvm::Instruction &At);
  llvm::Value *tableOf(llvm::Value &Holder);
  void traceWrite(llvm::Value &Holder, llvm::Use &Address);
  void traceWriter(llvm::Value &Holder, llvm::CallBase &Call,
                   unsigned Argument);
  void lend(llvm::CallBase &Call, unsigned Argument);
  /// What \p Argument's call may have done unseen, unless it took \p Loan.
  void forgetWrites(llvm::Instruction &Exit, llvm::Use &Argument,
                    llvm::Value *Table, llvm::Value *Loan);

  llvm::Module &M;
  llvm::Value *Null;
  Holders Memory;
  Cycles Recursion;
  llvm::DenseMap<const llvm::Function *, bool> MayHaveNotes;
  llvm::SmallVector<llvm::CallBase *> Reporting;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Origins, Tables;
  llvm::DenseMap<llvm::Function *, llvm::Function *> Copies;
  /// Those that have origins in them.
  llvm::DenseSet<llvm::Function *> Traced;
  llvm::DenseSet<std::pair<llvm::Function *, unsigned>> PassedResults;
  /// The parameters whose origins, or whose tables, all callers must give.
  llvm::SetVector<llvm::Argument *> Demanded, Borrowed;
  /// Arguments through which a call may write, and their tables.
  llvm::SmallVector<std::pair<llvm::Use *, llvm::Value *>> Writers;
  llvm::DenseSet<llvm::Use *> Lent;
  llvm::SmallVector<std::function<void()>> Later;
  unsigned Depth = 0;
};

} // namespace gpubounds
