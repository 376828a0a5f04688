// The stored form of a descriptor: a magic string, abi::Version, the payload's
// length and hash, then the payload. That is a table of strings, and fields
// that each have a tag. A field that is zero or empty is left out, and one
// whose tag is not known is skipped. So a field that a reader may do without
// needs no new version.
#pragma once

#include "Format/Descriptor.h"

namespace gpubounds {

/// What is said of code whose \p Version is not abi::Version.
const char *rebuildAdvice(uint32_t Version);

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
