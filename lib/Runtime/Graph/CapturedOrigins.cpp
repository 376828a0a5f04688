#include "Runtime/Graph/CapturedOrigins.h"

namespace gpubounds {

static std::vector<Wide> fieldsOf(const Kernel &K, void **Arguments) {
  std::vector<Wide> Values;
  Values.reserve(K.Fields.size());
  for (const Field &F : K.Fields)
    Values.push_back(F.read(Arguments));
  return Values;
}

void CapturedOrigins::note(CapturedNode Made, const Kernel &K, void **Arguments,
                           const Origins &Of) {
  // Graphs may be destroyed unseen.
  constexpr size_t MostLaunches = 1 << 16;
  std::lock_guard Locked(Lock);
  Launches.erase(Made.Node);
  if (!Made.Node || Of.empty())
    return;
  if (Launches.size() == MostLaunches)
    Launches.clear();
  Launches[Made.Node] = {Made.Graph, &K, fieldsOf(K, Arguments), Of};
}

CapturedOrigins::Origins
CapturedOrigins::find(CUgraphNode Node, const Kernel &K, void **Arguments) {
  std::lock_guard Locked(Lock);
  auto It = Launches.find(Node);
  return It != Launches.end() && It->second.Of == &K &&
                 It->second.Fields == fieldsOf(K, Arguments)
             ? It->second.Pointers
             : Origins();
}

void CapturedOrigins::forget(CUgraph Graph) {
  std::lock_guard Locked(Lock);
  for (auto It = Launches.begin(); It != Launches.end();)
    It = It->second.Graph == Graph ? Launches.erase(It) : std::next(It);
}

} // namespace gpubounds
