// Lifts a kernel's PTX, and makes the module that has its variants.
#pragma once

#include "Format/Companion.h"

#include "llvm/Support/Error.h"

namespace gpubounds {

/// How far to go. Each stage but the last gives text.
enum class Stage : uint8_t { Lifted, Ptx, Cubin };

llvm::Expected<CompanionReply> makeCompanion(const CompanionRequest &Request,
                                             const std::string &Ptxas,
                                             Stage Last = Stage::Cubin);

} // namespace gpubounds
