#include "Runtime/Launch/LaunchRecords.h"

#include <cstring>

namespace gpubounds {

template <class T> constexpr size_t WordsIn = sizeof(T) / sizeof(uint64_t);

template <class T> static void write(uint64_t *&At, const T &Value) {
  static_assert(sizeof(T) % sizeof(uint64_t) == 0);
  uint64_t Own[WordsIn<T>];
  std::memcpy(Own, &Value, sizeof Value);
  for (uint64_t Word : Own)
    __atomic_store_n(At++, Word, __ATOMIC_RELAXED);
}

template <class T> static void read(const uint64_t *&At, T &Value) {
  uint64_t Own[WordsIn<T>];
  for (uint64_t &Word : Own)
    Word = __atomic_load_n(At++, __ATOMIC_ACQUIRE);
  std::memcpy(static_cast<void *>(&Value), Own, sizeof Value);
}

uint64_t LaunchRecords::add(const LaunchFacts &Launch,
                            const std::vector<uint32_t> &Buffers) {
  uint64_t Number = NextWord.fetch_add(WordsIn<LaunchHeader> +
                                       Launch.Fields.size() * WordsIn<Wide> +
                                       Buffers.size() * WordsIn<Buffer>);
  uint64_t *At = &Words[Number % NumWords];
  write<LaunchHeader>(At, Launch);
  for (Wide Value : Launch.Fields)
    write(At, Value);
  for (uint32_t I : Buffers)
    write(At, Launch.Buffers[I]);
  return Number;
}

std::optional<LaunchFacts> LaunchRecords::find(uint64_t Number) {
  if (Number & IsPinned)
    return findPinned(Number);
  auto IsIntact = [&] { return Number && NextWord - Number - 1 < NumWords; };
  LaunchHeader Header;
  const uint64_t *At = &Words[Number % NumWords];
  read(At, Header);
  if (!IsIntact())
    return std::nullopt;
  const Kernel &K = *Header.Launched;
  LaunchFacts Launch{Header, std::vector<Wide>(K.Fields.size()),
                     std::vector<Buffer>(K.Objects.size())};
  for (Wide &Value : Launch.Fields)
    read(At, Value);
  for (size_t I = 0; I < K.Objects.size(); ++I)
    if (K.Objects[I].Kind == ObjectKind::Buffer)
      read(At, Launch.Buffers[I]);
  return IsIntact() ? std::optional(Launch) : std::nullopt;
}

uint64_t LaunchRecords::pin(const LaunchFacts &Launch) {
  std::lock_guard Locked(Lock);
  return Pinned.emplace(IsPinned | ++NumPinned, Launch).first->first;
}

void LaunchRecords::retire(uint64_t Number) {
  constexpr size_t MostRetired = 4096;
  std::lock_guard Locked(Lock);
  Retired.push_back(Number);
  if (Retired.size() > MostRetired) {
    Pinned.erase(Retired.front());
    Retired.pop_front();
  }
}

void LaunchRecords::graphLaunched(const void *Graph, const Place &Where) {
  std::lock_guard Locked(Lock);
  GraphLaunches[Graph] = Where;
}

void LaunchRecords::graphDestroyed(const void *Graph) {
  std::lock_guard Locked(Lock);
  GraphLaunches.erase(Graph);
}

std::optional<LaunchFacts> LaunchRecords::findPinned(uint64_t Number) {
  std::lock_guard Locked(Lock);
  auto It = Pinned.find(Number);
  if (It == Pinned.end())
    return std::nullopt;
  LaunchFacts Launch = It->second;
  if (auto Latest = GraphLaunches.find(Launch.Graph);
      Latest != GraphLaunches.end())
    Launch.Where = Latest->second;
  return Launch;
}

} // namespace gpubounds
