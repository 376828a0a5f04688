#include "Runtime/Report/Report.h"
#include "Format/Wording.h"
#include "Runtime/Report/Output.h"

namespace gpubounds {

std::string joinLines(const Frames &Where) {
  std::string Text;
  for (const std::string &Line : Where.Lines)
    Text += (Text.empty() ? "" : ", called from ") + Line;
  return Text;
}

void Report::addPlace(const char *Key, const std::string &Before,
                      const Frames &Where, const std::string &After) {
  Lines.push_back(
      Before + (Where.Lines.empty() ? "" : " at " + joinLines(Where)) + After);
  for (size_t I = 0; I < Where.Stack.size(); ++I)
    Lines.push_back("  #" + std::to_string(I) + " " + Where.Stack[I]);
  Json Place = Json::object();
  Place.set("lines", Where.Lines).set("stack", Where.Stack);
  if (Where.EndsInScript)
    Place.set("script", Where.Lines.back());
  Facts.set(Key, Place);
  Subjects.insert(Subjects.end(), Where.Lines.begin(), Where.Lines.end());
}

void addAllocation(Report &R, const std::string &Name, uint64_t Pointer,
                   const Allocation &A, Allocations &Memory, CallSites &Sites) {
  addAllocation(R, Name, Pointer, A, Memory.lifeOf(A), Sites);
}

void addAllocation(Report &R, const std::string &Name, uint64_t Pointer,
                   const Allocation &A, const Life &Story, CallSites &Sites) {
  std::string Text = Name + ": ";
  if (Wide Into = int64_t(Pointer - A.Start))
    Text += "points at byte " + toString(Into) + " of ";
  if (A.Region)
    Text += Story.Name.empty() ? "a pool's region, "
                               : "the region '" + Story.Name + "', ";
  Text += countOf(A.Bytes, "byte") +
          (A.Kind == MemoryKind::Pinned ? " of pinned host memory"
           : A.Kind == MemoryKind::Managed
               ? " of managed memory"
               : " on device " + std::to_string(A.Device));
  Json Facts = Json::object();
  Facts.set("address", hex(A.Start))
      .set("bytes", A.Bytes)
      .set("device", A.Device);
  if (A.Region)
    Facts.set("region", R.Subjects.emplace_back(Story.Name));
  R.Facts.set("allocation", Facts);
  Frames Made = Sites.describe(Story.Allocated);
  if (A.Region && Made.Lines.empty() && Made.Stack.empty())
    R.Lines.push_back(Text);
  else if (A.IsSeen)
    R.addPlace("allocated", Text + ", allocated", Made);
  else
    R.Lines.push_back(Text + ", allocated where gpubounds did not see it");
  if (A.IsFreed)
    R.addPlace("freed",
               A.Region                ? "given back to its pool"
               : Story.FreedBy.empty() ? "freed"
                                       : "freed by " + Story.FreedBy,
               Sites.describe(Story.Freed));
}

void addNode(Report &R, const NodeOrigin &Node, CallSites &Sites) {
  const char *How = Node.IsCaptured ? "captured" : "set";
  R.Facts.set("node", Node.Number);
  R.addPlace(How,
             "node " + std::to_string(Node.Number) + " of the graph, " + How,
             Sites.describe(Node.Where));
}

void addFailedAllocation(Report &R, Allocations &Memory, CallSites &Sites) {
  if (std::optional<FailedAllocation> Failed = Memory.lastFailure())
    R.addPlace("failed_allocation",
               "earlier, " + Failed->Call + " of " +
                   countOf(Failed->Bytes, "byte") + " failed",
               Sites.describe(Failed->Where),
               " with " + Failed->Error + "; check what it returns");
}

} // namespace gpubounds
