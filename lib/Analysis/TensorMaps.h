// Asks a tensor map what it describes, by calls of DeviceLib/TensorMaps.cpp. If
// the map is a parameter, the answers are fields, which the host works out.
#pragma once

#include "Format/Descriptor.h"

#include "llvm/IR/IRBuilder.h"

namespace gpubounds {

struct MapReader {
  llvm::IRBuilder<> &B;
  llvm::Value *Map;
  /// Where this i1 is false, the map is not read, and answers mean nothing.
  llvm::Value *IsUsed;

  llvm::Value *read(Reading What) const;
  /// The offset and the length of what a copy from \p Corner touches.
  std::pair<llvm::Value *, llvm::Value *>
  reach(llvm::ArrayRef<llvm::Value *> Corner, bool IsWritten) const;
};

/// Whether \p V is one of those calls.
bool readsMap(const llvm::Value &V);

/// What \p V is, if MapReader::read gave it. Its first operand is the map.
std::optional<Reading> readingOf(const llvm::Value &V);

} // namespace gpubounds
