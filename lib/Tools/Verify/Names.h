// What the words of a launch description stand for.
#pragma once

#include "Format/Descriptor.h"

#include "llvm/ADT/StringRef.h"

namespace gpubounds {

bool isWordPart(char C);
/// The name, such as n or view.size[2], that \p Text starts with.
llvm::StringRef nameAt(llvm::StringRef Text);
/// The same, but also "parameter 2" and "view at byte 8", as results name what
/// has no name.
llvm::StringRef phraseAt(llvm::StringRef Text);
bool isNull(llvm::StringRef Word);
/// "gridDim.x" and its kin, in any letter case, as CUDA spells them; or empty.
llvm::StringRef asDimension(llvm::StringRef Name);

/// What only the compiler knows of the names in a kernel's comments.
struct SourceNames {
  std::map<std::string, int64_t> TypeBytes, Constants;
};

class Names {
public:
  /// For a comment that has no kernel.
  Names() = default;
  Names(const Kernel &K, const KernelDetails &Details, bool IsLifted = false);
  void add(const SourceNames &More);

  /// By its name, or by its position.
  const Field *field(llvm::StringRef Name) const;
  bool pointer(llvm::StringRef Name) const;
  /// PTX has one type for pointers and for 64-bit integers.
  bool mayBePointer(const Field &F) const {
    return F.IsPointer || (IsLifted && F.Bytes == sizeof(uint64_t));
  }
  bool isLifted() const { return IsLifted; }
  std::optional<int64_t> constant(llvm::StringRef Name) const;
  /// The size of a type such as "unsigned long" or "float *", or 0.
  uint64_t bytesOf(llvm::StringRef Type) const;
  /// The same, for a unit such as "floats" or "bytes".
  uint64_t bytesOfUnit(llvm::StringRef Unit) const;
  /// The size of what \p Pointer points to, or 0.
  uint64_t elementBytes(llvm::StringRef Pointer) const;
  /// Whether \p Word means anything in a description.
  bool has(llvm::StringRef Word) const;

private:
  std::vector<Field> Fields;
  std::vector<Object> Buffers;
  std::vector<uint32_t> ParamBytes;
  SourceNames FromSource;
  bool IsLifted = false;
};

} // namespace gpubounds
