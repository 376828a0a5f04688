// What NVRTC was asked to compile, as it is sent to the program that has clang
// compile it, and that program's answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpubounds {

using Texts = std::vector<std::string>;

struct CompileRequest {
  std::string Name, Source;
  Texts HeaderNames, Headers, NameExpressions, Options;
  /// NVRTC's own output, whose kernels and variables clang's must have too.
  std::string Ptx;
  bool WantsCubin = false;
};

struct CompileReply {
  std::string Ptx, Cubin;
  std::string Problem; ///< Why there is no code.
  std::string Log;     ///< The plugin's warnings.
};

/// Lists of texts, in a form that has no NUL.
std::string pack(const std::vector<Texts> &Lists);
std::optional<std::vector<Texts>> unpack(const std::string &Packed);

std::string encode(const CompileRequest &Request);
std::string encode(const CompileReply &Reply);
std::optional<CompileRequest> decodeRequest(const std::string &Encoded);
std::optional<CompileReply> decodeReply(const std::string &Encoded);

} // namespace gpubounds
