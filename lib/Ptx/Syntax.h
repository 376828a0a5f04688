// A module of PTX as it is written. Names refer into its text.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace gpubounds::ptx {

struct Operand {
  enum Form : uint8_t {
    Word,    ///< A name or a number.
    Address, ///< [a, b]
    Vector,  ///< {a, b}
    List,    ///< (a, b)
    Pair,    ///< a|b
  };
  Form Kind = Word;
  llvm::StringRef Text;
  /// What stands before a word: '!', '-' or nothing.
  char Sign = 0;
  int64_t Offset = 0; ///< As in name+4.
  std::vector<Operand> Parts;
  /// In inline PTX, the operand that is its offset, as in $1+$2.
  llvm::StringRef Added;

  bool isNumber() const;
  /// The bits of an integer, without its offset.
  std::optional<uint64_t> integer() const;
  /// Its parts, or else itself.
  llvm::ArrayRef<Operand> words() const {
    return Parts.empty() ? llvm::ArrayRef(*this) : llvm::ArrayRef(Parts);
  }
};

/// A register, a variable or a parameter.
struct Declaration {
  llvm::StringRef Space, Name;
  unsigned Bits = 0; ///< Of an element, or 0 for a texture and its kin.
  uint64_t Elements = 1;
  uint64_t Alignment = 0;
  /// If not 0, as in %r<4>, it declares this many numbered names.
  uint64_t NumNames = 0;
  bool IsArray = false, IsExtern = false, IsVisible = false, IsPointer = false;

  uint64_t bytes() const { return Elements * Bits / 8; }
  llvm::Align align() const {
    return llvm::Align(std::max<uint64_t>({Alignment, Bits / 8, 1}));
  }
};

struct SourcePosition {
  unsigned File = 0, Line = 0, Column = 0;
  /// The earlier position at which this was inlined, or 0.
  unsigned Caller = 0;
};

struct Statement {
  enum Form : uint8_t { Instruction, Label, Declare, Pragma, BranchTargets };
  Form Kind = Instruction;
  unsigned Line = 0, Scope = 0;
  unsigned From = 0; ///< Its position.
  /// An opcode with its modifiers, a label, or a pragma's text.
  llvm::StringRef Text;
  std::optional<Operand> Guard;
  std::vector<Operand> Operands;
  Declaration Declared;

  /// "ld" for ld.global.u32.
  llvm::StringRef name() const { return Text.split('.').first; }
  bool has(llvm::StringRef Modifier) const;
  /// Whether it has a modifier that starts so, as shared::cta does.
  bool hasFamily(llvm::StringRef Start) const;
};

struct Directive {
  llvm::StringRef Name;
  llvm::SmallVector<uint64_t, 3> Values;
};

struct Function {
  llvm::StringRef Name;
  bool IsKernel = false, HasBody = false;
  std::vector<Declaration> Results, Params;
  std::vector<Directive> Directives;
  std::vector<Statement> Body;
  /// For each scope, the one around it. Scope 0 has the parameters.
  std::vector<unsigned> Parents{0};
  /// Why its body cannot be read. That does not matter to other functions.
  std::string Problem;
};

struct Listing {
  unsigned Version = 0; ///< 87 for 8.7.
  llvm::StringRef Target;
  std::vector<Declaration> Variables;
  std::vector<Function> Functions;
  llvm::DenseMap<uint64_t, std::string> Files;
  /// The first stands for none.
  std::vector<SourcePosition> Positions{{}};

  /// Its definition, or else its declaration, or null.
  const Function *function(llvm::StringRef Name) const;
};

/// The width of a type such as "f16x2", or 0 if it is none.
unsigned bitsOfType(llvm::StringRef Type);

constexpr size_t MostTextBytes = size_t(64) << 20;

/// Whatever it does not understand is an error, or the problem of a function.
llvm::Expected<Listing> parse(llvm::StringRef Text);

/// The statements of inline PTX, in which $1 is a name. Its braces need not
/// match, so each starts a new scope. Its last semicolon may be missing. The
/// result may have a problem.
Function parseInline(llvm::StringRef Text);

} // namespace gpubounds::ptx
