// A companion is a module with the variants and the descriptor of one kernel
// that was built without gpubounds. A worker makes it from that kernel's PTX.
#pragma once

#include "Format/Images.h"
#include "Support/DiskCache.h"
#include "Support/Texts.h"

#include <chrono>

namespace gpubounds {

constexpr unsigned UsualBudget = 100000;

struct CompanionRequest {
  CodePart Code;
  std::string Digest; ///< Of the code.
  std::string Kernel;
  /// That of the original's machine code, or 0 for that of the PTX.
  unsigned Architecture = 0;
  unsigned Budget = UsualBudget;
  /// Sources that are in no file: a name, its text, another name and so on.
  Texts Sources;
  /// Of the original's machine code, or 0 if that is not known.
  unsigned Registers = 0;
  /// The CUDA version of the driver that is to load the reply, or 0.
  unsigned Driver = 0;

  /// Within one binary, requests with the same key get the same reply.
  std::string key() const;
};

struct CompanionReply {
  /// What stands for each address in PTX.
  static constexpr std::string_view AddressText = "0x0000000000000000,";

  bool isPtx() const;
  void setAddress(size_t Variable, uint64_t Address);

  /// It is PTX if the driver is to assemble it.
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
/// \p Code receives the bytes that the result refers to.
std::optional<CompanionRequest> decodeCompanionRequest(std::string_view Text,
                                                       std::string &Code);
std::optional<CompanionReply> decodeCompanionReply(std::string_view Text);

/// The reply from \p Cache, or else from a new process of \p Worker.
CompanionReply
askFor(const CompanionRequest &Request, const std::string &Worker,
       const DiskCache &Cache,
       std::chrono::seconds LongestWait = std::chrono::minutes(2));

/// An object that gpubounds-nvcc has built holds a list of replies.
void addToList(std::string &List, const CompanionRequest &Request,
               const CompanionReply &Reply);
std::optional<CompanionReply> findInList(std::string_view List,
                                         const CompanionRequest &Request);

} // namespace gpubounds
