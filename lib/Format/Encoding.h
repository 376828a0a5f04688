// The stored form of a descriptor: a magic string, the format version, the
// payload's length and hash, then the payload as variable-length integers.
#pragma once

#include "Format/Descriptor.h"

namespace gpubounds {

constexpr uint32_t DescriptorVersion = 2;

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
