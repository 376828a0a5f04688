// The stored form of a descriptor: a magic string, the format version, the
// payload's length and hash, then the payload as variable-length integers.
#pragma once

#include "Contract/Descriptor.h"

namespace gpubounds {

constexpr uint32_t DescriptorVersion = 2;

/// FNV-1a. std::hash may change between the compiler's build and the runtime's.
uint64_t hash(std::string_view Bytes);

std::string encode(const Descriptor &D);
/// As a key; it is not read back.
std::string encode(const LaunchObligations &O);

/// The distinct descriptors that lie whole and undamaged in \p Binary.
std::vector<std::string_view> findDescriptors(std::string_view Binary);

/// A hash of the content of \p Encoded, which findDescriptors or encode gave.
uint64_t descriptorId(std::string_view Encoded);

/// On failure, \p Problem says what is wrong.
std::optional<Descriptor> decode(std::string_view Encoded,
                                 std::string &Problem);

} // namespace gpubounds
