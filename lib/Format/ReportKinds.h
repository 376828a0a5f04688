#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpubounds {

enum class ReportKind : uint8_t {
#define REPORT_KIND(Id, Name, From, Meaning) Id,
#include "Format/ReportKinds.def"
};

struct ReportKindInfo {
  ReportKind Kind;
  const char *Name;
  enum : uint8_t {
    Check, ///< A check on the GPU may find it.
    Host,  ///< Only the host does.
    Note,  ///< It is no fault.
  } From;
  const char *Meaning;
};

constexpr ReportKindInfo ReportKinds[] = {
#define REPORT_KIND(Id, Name, From, Meaning)                                   \
  {ReportKind::Id, Name, ReportKindInfo::From, Meaning},
#include "Format/ReportKinds.def"
};

constexpr const char *name(ReportKind Kind) {
  return ReportKinds[size_t(Kind)].Name;
}

/// Null for a kind that this release does not know.
constexpr const ReportKindInfo *reportKindNamed(std::string_view Name) {
  for (const ReportKindInfo &Info : ReportKinds)
    if (Name == Info.Name)
      return &Info;
  return nullptr;
}

} // namespace gpubounds
