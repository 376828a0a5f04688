#include "Runtime/Launch/Modules.h"
#include "Format/Encoding.h"
#include "Runtime/Report/Output.h"

#include <algorithm>

namespace gpubounds {

Module &Modules::add(const abi::ModuleRecord &Record) {
  std::lock_guard Locked(Lock);
  Module &M = Loaded.emplace_back(Module{Record, ++NumAdded, {}, {}});
  for (uint64_t I = 0; I < Record.NumStubs; ++I) {
    M.Symbols[Record.Stubs[I].Function] = Record.Stubs[I].Symbol;
    M.Stubs[Record.Stubs[I].Symbol] = Record.Stubs[I].Function;
  }
  return M;
}

void Modules::remove(const Module &M) {
  std::lock_guard Locked(Lock);
  Loaded.remove_if([&](const Module &Other) { return &Other == &M; });
}

const Module *Modules::owner(const void *Function, const void *Preferred) {
  std::lock_guard Locked(Lock);
  const Module *Found = nullptr;
  for (const Module &M : Loaded)
    if ((!Found || &M == Preferred) && M.Symbols.count(Function))
      Found = &M;
  return Found;
}

std::vector<const Module *> Modules::withSymbol(std::string_view Symbol) {
  std::lock_guard Locked(Lock);
  std::vector<const Module *> Found;
  for (const Module &M : Loaded)
    if (M.Stubs.count(Symbol))
      Found.push_back(&M);
  return Found;
}

bool Modules::hasAny() {
  std::lock_guard Locked(Lock);
  return NumAdded || !Images.empty();
}

void Modules::warnOnce(const std::string &Problem) {
  std::lock_guard Locked(Lock);
  if (Problems.insert(Problem).second)
    warn("some kernels run unchecked: " + Problem);
}

void Modules::noteOnce(const std::string &Fact) {
  std::lock_guard Locked(Lock);
  if (Problems.insert(Fact).second)
    print("gpubounds summary: " + Fact + "\n");
}

std::vector<const Image *> Modules::images() {
  std::lock_guard Locked(Lock);
  for (const Module &M : Loaded)
    imagesOf(M);
  std::vector<const Image *> All;
  for (const auto &[Id, Known] : Images)
    if (Known)
      All.push_back(&*Known);
  return All;
}

const void *Modules::recursiveKernel() {
  auto Calls = [](const Kernel &K) { return K.checks(AccessKind::Call); };
  std::lock_guard Locked(Lock);
  std::vector<const Image *> All = images();
  if (std::none_of(All.begin(), All.end(), [&](const Image *Code) {
        const std::vector<Kernel> &Functions = Code->Described.Functions;
        return std::any_of(Functions.begin(), Functions.end(), Calls);
      }))
    return nullptr;
  for (const Image *Code : All)
    for (const Kernel &K : Code->Described.Kernels)
      if (Calls(K))
        if (auto Found = withSymbol(K.Symbol); !Found.empty())
          return Found[0]->Stubs.at(K.Symbol);
  return nullptr;
}

const Image *Modules::image(uint64_t Id, std::string_view Encoded) {
  std::lock_guard Locked(Lock);
  if (auto It = Images.find(Id); It != Images.end())
    return It->second ? &*It->second : nullptr;
  if (Encoded.empty())
    return nullptr;
  std::optional<Image> &Known = Images[Id];
  std::string Problem;
  std::optional<Descriptor> D = decode(Encoded, Problem);
  if (!D) {
    warnOnce(Problem);
    return nullptr;
  }
  Image &New = Known.emplace(Image{Id, std::move(*D)});
  for (const Kernel &K : New.Described.Kernels) {
    New.BySymbol[K.Symbol] = &K;
    New.NumCounters += K.numCounters();
  }
  for (const Kernel &Function : New.Described.Functions)
    New.NumCounters += Function.numCounters();
  return &New;
}

std::vector<const Image *> Modules::imagesOf(const Module &M) {
  std::vector<const Image *> Result;
  for (std::string_view Encoded :
       findDescriptors({M.Record.Descriptors, M.Record.DescriptorBytes}))
    if (const Image *One = image(descriptorId(Encoded), Encoded))
      Result.push_back(One);
  return Result;
}

} // namespace gpubounds
