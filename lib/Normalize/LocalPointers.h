// Follows pointers through the local variables that SROA has to leave.
#pragma once

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace gpubounds {

/// Where a local holds only pointers into one object, makes what is loaded from
/// it visibly an offset from that object. It then needs no lookup, which would
/// be slow and would not find shared memory.
bool exposeLocalPointers(llvm::Function &F);

/// Whether \p Step is such a rewritten pointer, whose index only looks like the
/// way into another object.
bool staysInItsObject(const llvm::Value &Step);

} // namespace gpubounds
