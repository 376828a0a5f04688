// Reads what the driver dumps when a kernel faults. It is an ELF file whose
// sections are tables, as cuda-gdb's cudacoredump.h describes them.
#pragma once

#include "Runtime/Requests.h"

#include <optional>
#include <string>

namespace gpubounds {

struct DumpedFault {
  enum { Exception, Assertion, Trap } Cause = Exception;
  std::string Symbol; ///< The kernel's, or empty.
  /// Of the instruction, from the kernel's start.
  std::optional<uint64_t> Offset;
  /// These two are not known if the faulting warp or the kernel had ended.
  struct Launch {
    Dim3 Grid, Block;
    std::string Arguments;
  };
  std::optional<Launch> Launched;
  struct Warp {
    Dim3 Block, FirstThread;
  };
  std::optional<Warp> By;
};

/// The size of the dump that starts with \p Start, once that is enough to tell.
std::optional<uint64_t> sizeOfDump(std::string_view Start);

/// Nothing if \p Dump is malformed, or shows no fault.
std::optional<DumpedFault> readDump(std::string_view Dump);

} // namespace gpubounds
