// A companion is a module with the variants and the descriptor of one kernel
// that was built without gpubounds. A worker makes it from that kernel's PTX.
#pragma once

#include "Format/Compilation.h"

#include <cstdint>
#include <string_view>

namespace gpubounds {

constexpr const char *PtxSection = ".nv_debug_ptx_txt";

/// The cubin at \p Image, which the driver has accepted. Empty if that is
/// another kind of image, or holds no PTX.
std::string_view cubinWithPtx(const void *Image);

struct CompanionRequest {
  std::string Cubin, Kernel;
  std::string Architecture; ///< The GPU's, as in sm_90.
  unsigned Budget = 0;
};

struct CompanionReply {
  std::string Cubin;
  /// It uses these of the original's module. Their addresses are to be put in
  /// the cubin, from AddressesAt on.
  Texts Variables;
  uint64_t AddressesAt = 0;
  std::string Problem; ///< Why there is no cubin.
  /// Whether the same request would get the same reply.
  bool IsLasting = true;
};

std::string encode(const CompanionRequest &Request);
std::string encode(const CompanionReply &Reply);
std::optional<CompanionRequest> decodeCompanionRequest(const std::string &Text);
std::optional<CompanionReply> decodeCompanionReply(const std::string &Text);

} // namespace gpubounds
