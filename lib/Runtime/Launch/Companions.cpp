#include "Runtime/Launch/Companions.h"
#include "Format/Encoding.h"
#include "Support/Channel.h"

#include <cstring>
#include <filesystem>

namespace gpubounds {

Companions::Companions(const Driver &Cuda, const RuntimeOptions &Options,
                       Modules &Code, std::string Worker)
    : Cuda(Cuda), Options(Options), Code(Code), Worker(std::move(Worker)),
      Cache(Options.CacheDir, "kernels", uint64_t(Options.CacheMb) << 20) {}

void Companions::noteLoad(uint64_t ContextId, CUmodule Home,
                          const void *Image) {
  std::string_view Cubin = cubinWithPtx(Image);
  std::lock_guard Locked(Lock);
  Originals.erase(Home);
  if (Cubin.empty() || !findDescriptors(Cubin).empty())
    return;
  Original &New = *(Originals[Home] = std::make_shared<Original>());
  New.ContextId = ContextId, New.Cubin = Cubin;
}

void Companions::noteLibrary(void *Handle, const void *Image) {
  std::string_view Cubin = cubinWithPtx(Image);
  std::lock_guard Locked(Lock);
  Libraries.erase(Handle);
  if (!Cubin.empty())
    Libraries[Handle].Cubin = Cubin, HasLibraries = true;
}

void Companions::noteModuleOf(void *Handle, uint64_t ContextId, CUmodule Home) {
  std::unique_lock Locked(Lock);
  auto It = Libraries.find(Handle);
  if (It == Libraries.end() ||
      !It->second.Homes.emplace(ContextId, Home).second)
    return;
  std::string Cubin = It->second.Cubin;
  Locked.unlock();
  noteLoad(ContextId, Home, Cubin.c_str());
}

void Companions::noteUnload(void *Handle) {
  std::unique_lock Locked(Lock);
  auto Gone = Originals.extract(static_cast<CUmodule>(Handle));
  auto Whole = Libraries.extract(Handle);
  Locked.unlock();
  if (Whole)
    for (auto [ContextId, Home] : Whole.mapped().Homes)
      noteUnload(Home);
  if (!Gone)
    return;
  // If the context has gone, so have its modules, and others may have their
  // handles.
  unsigned long long Id = 0;
  Original &Known = *Gone.mapped();
  std::lock_guard Own(Known.Lock);
  if (Cuda.cuCtxGetId(nullptr, &Id) == CUDA_SUCCESS && Id == Known.ContextId)
    for (const auto &[Symbol, Companion] : Known.BySymbol)
      if (Companion)
        Cuda.UnloadModule(Companion);
}

std::string Companions::architecture() const {
  CUdevice Device = 0;
  int Major = 0, Minor = 0;
  Cuda.cuCtxGetDevice(&Device);
  Cuda.cuDeviceGetAttribute(
      &Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Device);
  Cuda.cuDeviceGetAttribute(
      &Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Device);
  return "sm_" + std::to_string(10 * Major + Minor);
}

CompanionReply Companions::make(const CompanionRequest &Request) const {
  constexpr int LongestWaitMs = 120000;
  namespace fs = std::filesystem;
  std::string Message = encode(Request), Key = Message;
  std::error_code Ignored;
  // Each build of these may make other code.
  for (const fs::path &Tool :
       {fs::path(Worker),
        fs::path(Worker).replace_filename("gpubounds-passes.so")})
    Key += std::to_string(
        fs::last_write_time(Tool, Ignored).time_since_epoch().count());
  if (auto Known = decodeCompanionReply(Cache.get(Key).value_or("")))
    return *Known;

  Child Maker;
  std::string Answer;
  if (!Maker.start({Worker}, /*IsQuiet=*/true) &&
      sendMessage(Maker.socket(), Message, LongestWaitMs))
    Answer = receiveMessage(Maker.socket(), LongestWaitMs).value_or("");
  std::optional<CompanionReply> Reply = decodeCompanionReply(Answer);
  if (Reply && Reply->IsLasting)
    Cache.put(Key, Answer);
  return Reply.value_or(CompanionReply{
      "", {}, 0, Worker + " did not start, failed or took over two minutes"});
}

CUmodule Companions::load(CompanionReply &Made, CUmodule Home) const {
  char *Next = Made.Cubin.data() + Made.AddressesAt;
  for (const std::string &Name : Made.Variables) {
    CUdeviceptr Address = 0;
    if (Cuda.cuModuleGetGlobal(&Address, nullptr, Home, Name.c_str()) !=
        CUDA_SUCCESS) {
      Made.Problem = "the driver does not know its variable " + Name;
      return nullptr;
    }
    std::memcpy(Next, &Address, sizeof Address);
    Next += sizeof Address;
  }
  CUmodule Loaded = nullptr;
  CUresult Status = Cuda.LoadModule(&Loaded, Made.Cubin.data());
  if (Status == CUDA_SUCCESS)
    return Loaded;
  Made.Problem = std::string("the driver refuses its checked copy, with ") +
                 Cuda.errorName(Status);
  return nullptr;
}

CUmodule Companions::of(uint64_t ContextId, CUmodule Home, const char *Symbol) {
  std::unique_lock Locked(Lock);
  auto Found = Originals.find(Home);
  if (Found == Originals.end() || Found->second->ContextId != ContextId)
    return nullptr;
  std::shared_ptr<Original> Known = Found->second;
  Locked.unlock();
  std::lock_guard Own(Known->Lock);
  auto [It, IsNew] = Known->BySymbol.try_emplace(Symbol);
  if (!IsNew)
    return It->second;
  CompanionReply Made =
      make({Known->Cubin, Symbol, architecture(), unsigned(Options.Budget)});
  if (Made.Problem.empty())
    It->second = load(Made, Home);
  if (!It->second)
    Code.warnOnce(Symbol + (", as " + Made.Problem));
  return It->second;
}

} // namespace gpubounds
