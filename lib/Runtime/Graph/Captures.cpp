#include "Runtime/Graph/Captures.h"

namespace gpubounds {

std::vector<Wide> Captures::fieldsOf(const Kernel &K, void **Arguments) {
  std::vector<Wide> Values;
  Values.reserve(K.Fields.size());
  for (const Field &F : K.Fields)
    Values.push_back(F.read(Arguments));
  return Values;
}

void Captures::add(CapturedNode Made, Note Facts) {
  // Graphs may be destroyed unseen.
  constexpr size_t MostNotes = 1 << 17;
  if (!Made.Node)
    return;
  std::lock_guard Locked(Lock);
  if (NumNotes == MostNotes)
    Graphs.clear(), NumNotes = 0;
  NumNotes +=
      Graphs[Made.Graph].insert_or_assign(Made.Node, std::move(Facts)).second;
}

std::optional<Captures::Note> Captures::find(CapturedNode Node) {
  std::lock_guard Locked(Lock);
  claim();
  auto Own = Graphs.find(Node.Graph);
  if (Own == Graphs.end())
    return std::nullopt;
  auto It = Own->second.find(Node.Node);
  return It == Own->second.end() ? std::nullopt : std::optional(It->second);
}

void Captures::forget(CUgraph Graph) {
  std::lock_guard Locked(Lock);
  if (auto Gone = Graphs.extract(Graph))
    NumNotes -= Gone.mapped().size();
}

std::vector<const Kernel *> Captures::unclaimed() {
  std::lock_guard Locked(Lock);
  std::vector<const Kernel *> Kernels;
  for (const auto &[Graph, Notes] : Graphs)
    for (const auto &[Node, Facts] : Notes)
      if (!IsAnyClaimed && Facts.Of &&
          Facts.Of->variantFor(false) != Variant::Original)
        Kernels.push_back(Facts.Of);
  return Kernels;
}

} // namespace gpubounds
