// A report, in words and as JSON, and the lines that several kinds share.
#pragma once

#include "Format/ReportKinds.h"
#include "Runtime/Graph/Captures.h"
#include "Runtime/Memory/Allocations.h"
#include "Runtime/Report/Json.h"

namespace gpubounds {

struct Report {
  ReportKind Kind = ReportKind::OutOfBounds;
  std::string Headline;
  std::vector<std::string> Lines;
  Json Facts = Json::object();
  /// What a suppression may name: kernels, calls, regions and source lines.
  std::vector<std::string> Subjects;

  /// Adds "BEFORE at FILE:LINE, called from FILE:LINE AFTER", then any stack.
  /// JSON has them under \p Key.
  void addPlace(const char *Key, const std::string &Before, const Frames &Where,
                const std::string &After = "");
};

struct Summary {
  Report Whole;
  /// What is said even if nobody asked for the whole. It is empty unless a
  /// launch ran unchecked.
  std::string Warning;
};

/// "a.cu:3, called from a.cu:9"
std::string joinLines(const Frames &Where);

/// Adds the size of \p A, where it was allocated, and where it was freed.
/// \p Pointer, which has the name \p Name, points into it or near it.
void addAllocation(Report &R, const std::string &Name, uint64_t Pointer,
                   const Allocation &A, Allocations &Memory, CallSites &Sites);
void addAllocation(Report &R, const std::string &Name, uint64_t Pointer,
                   const Allocation &A, const Life &Story, CallSites &Sites);

/// Says which node of a graph it was, and where that came from.
void addNode(Report &R, const NodeOrigin &Node, CallSites &Sites);

/// Mentions the latest allocation that failed, if one has.
void addFailedAllocation(Report &R, Allocations &Memory, CallSites &Sites);

} // namespace gpubounds
