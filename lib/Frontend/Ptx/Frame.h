// The names of a function that is being lifted, and their values. A register is
// a local integer, whatever its type.
#pragma once

#include "Frontend/Ptx/ModuleLifter.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

#include <map>

namespace gpubounds::ptx {

class Frame {
public:
  Frame(const Function &From, llvm::Function &To, ModuleLifter &Shared);

  /// Names are looked up from the scope of \p S on.
  void enter(const Statement &S);
  /// For the current statement.
  void refuse();
  void declare(const Declaration &D);
  void addLabel(const Statement &S);
  /// The label or the list of targets that \p O names, or null.
  const Statement *label(const Operand &O) const;

  /// Each of these is null if \p Name is something else.
  llvm::AllocaInst *registerNamed(llvm::StringRef Name);
  llvm::Value *pointerTo(llvm::StringRef Variable);
  /// A parameter that is no array, as an integer.
  llvm::Value *scalarParameter(llvm::StringRef Name);

  /// The low \p Bits of a word. Null if only ptxas knows its value. If \p
  /// IsFloat, a number must be given by its bits.
  llvm::Value *read(const Operand &O, unsigned Bits, bool IsFloat = false);
  /// The statement's predicate, or null if it has none.
  llvm::Value *guard();
  /// Extends \p V to the register's width. It is for `_` too.
  void write(const Operand &O, llvm::Value *V, bool IsSigned = false);
  llvm::Value *addressOf(llvm::Value *Pointer, unsigned Bits = 64);
  /// \p Loaded, marked as an address if \p Register holds pointers.
  llvm::Value *asLoadedInto(llvm::StringRef Register, llvm::Value *Loaded);
  llvm::Value *load(llvm::AllocaInst &Register);
  /// Puts the registers in SSA form, and recovers indices and pointers.
  void finish();

  const Function &From;
  llvm::Function &To;
  ModuleLifter &Shared;
  llvm::IRBuilder<> B;
  const llvm::DenseSet<llvm::StringRef> PointerRegisters;

private:
  struct Entity {
    const Declaration *Declared = nullptr;
    const Statement *Label = nullptr;
    llvm::Value *Place = nullptr; ///< Its address, or a scalar parameter.
    bool IsScalarParameter = false;
  };
  const Entity *find(llvm::StringRef Name) const;
  llvm::AllocaInst *addLocal(llvm::Type *T, llvm::StringRef Name = "");
  llvm::Value *number(const Operand &O, unsigned Bits, bool IsFloat);
  llvm::Value *specialRegister(llvm::StringRef Name);

  /// The parameter that an address from shared memory comes from, if known.
  llvm::DenseMap<const Statement *, llvm::StringRef> Staged;
  /// Then no statement has a line of the user's, and each gets its own.
  bool IsLibrarys = false;
  const Statement *Current = nullptr;
  unsigned Scope = 0;
  std::map<std::pair<unsigned, llvm::StringRef>, Entity> Names, Numbered;
  llvm::MapVector<std::pair<const Entity *, llvm::StringRef>,
                  llvm::AllocaInst *>
      Registers;
};

} // namespace gpubounds::ptx
