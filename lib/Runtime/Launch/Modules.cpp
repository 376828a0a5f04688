#include "Runtime/Launch/Modules.h"
#include "Contract/Encoding.h"
#include "Runtime/Report/Output.h"

namespace gpubounds {

Module &Modules::add(const abi::ModuleRecord &Record) {
  std::lock_guard Guard(Lock);
  Module &M = Loaded.emplace_back(Module{Record, ++NumAdded, {}, {}});
  for (uint64_t I = 0; I < Record.NumStubs; ++I) {
    M.Symbols[Record.Stubs[I].Function] = Record.Stubs[I].Symbol;
    M.Stubs[Record.Stubs[I].Symbol] = Record.Stubs[I].Function;
  }
  return M;
}

void Modules::remove(const Module &M) {
  std::lock_guard Guard(Lock);
  Loaded.remove_if([&](const Module &Other) { return &Other == &M; });
}

const Module *Modules::owner(const void *Function, const Module *Preferred) {
  std::lock_guard Guard(Lock);
  const Module *Found = nullptr;
  for (const Module &M : Loaded)
    if ((!Found || &M == Preferred) && M.Symbols.count(Function))
      Found = &M;
  return Found;
}

std::vector<std::pair<const Module *, const void *>>
Modules::withSymbol(std::string_view Symbol) {
  std::lock_guard Guard(Lock);
  std::vector<std::pair<const Module *, const void *>> Found;
  for (const Module &M : Loaded)
    if (auto It = M.Stubs.find(Symbol); It != M.Stubs.end())
      Found.emplace_back(&M, It->second);
  return Found;
}

std::vector<const Image *> Modules::images() {
  std::lock_guard Guard(Lock);
  std::vector<const Image *> All;
  for (const Module &M : Loaded)
    for (const Image *One : imagesOf(M))
      All.push_back(One);
  return All;
}

std::vector<const Image *> Modules::imagesOf(const Module &M) {
  std::lock_guard Guard(Lock);
  std::vector<const Image *> Result;
  for (std::string_view Encoded :
       findDescriptors({M.Record.Descriptors, M.Record.DescriptorBytes})) {
    auto [It, IsNew] = Images.try_emplace(descriptorId(Encoded));
    std::string Problem;
    if (std::optional<Descriptor> D =
            IsNew ? decode(Encoded, Problem) : std::nullopt) {
      Image &New = It->second.emplace(Image{It->first, std::move(*D)});
      for (const Kernel &K : New.Described.Kernels) {
        New.BySymbol[K.Symbol] = &K;
        New.NumCounters += K.numCounters();
      }
      for (const Kernel &Function : New.Described.Functions)
        New.NumCounters += Function.numCounters();
    }
    if (!Problem.empty())
      warn("some kernels run unchecked: " + Problem);
    if (It->second)
      Result.push_back(&*It->second);
  }
  return Result;
}

} // namespace gpubounds
