// The real NVRTC compiles everything, and so gives the errors, the log and the
// lowered names. Where clang then compiles it too, the program gets that code.
#include "Format/Compilation.h"
#include "Intercept/Preload/Hooks.h"
#include "Support/Channel.h"

#include <cstring>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <unistd.h>

namespace gpubounds {
namespace {

struct Program {
  CompileRequest Asked;
  CompileReply Checked;
};

struct Programs {
  std::mutex Lock;
  std::map<void *, Program> ByHandle;
  /// Where the program found NVRTC, if by dlsym. Only that one is hooked.
  void *Library = nullptr;
  void *FirstCall = nullptr;
};

/// Never destroyed, since static destructors may still use NVRTC.
Programs &programs() {
  static auto *Only = new Programs;
  return *Only;
}

Program &programAt(void *Handle) {
  std::lock_guard Locked(programs().Lock);
  return programs().ByHandle[Handle];
}

template <class... Arguments>
int callReal(const char *Name, Arguments... Given) {
  constexpr int InternalError = 11;
  std::unique_lock Locked(programs().Lock);
  void *Library = programs().Library;
  Locked.unlock();
  void *Real = Library ? realSymbol(Library, Name)
                       : nextDefinition(Name, "/libnvrtc.so");
  return Real ? reinterpret_cast<int (*)(Arguments...)>(Real)(Given...)
              : InternalError;
}

CompileReply askClang(const CompileRequest &Request) {
  constexpr int LongestWaitMs = 300000;
  Child Compiler;
  std::optional<std::string> Answer;
  std::string Path = ownFolder() / "gpubounds-nvrtc";
  if (!Compiler.start({Path}) &&
      sendMessage(Compiler.socket(), encode(Request), LongestWaitMs))
    Answer = receiveMessage(Compiler.socket(), LongestWaitMs);
  return decodeReply(Answer.value_or(""))
      .value_or(CompileReply{
          "", "", Path + " gave no answer; reinstall gpubounds", ""});
}

void compileAgain(void *Handle, Program &P) {
  size_t Bytes = 0;
  if (callReal("nvrtcGetPTXSize", Handle, &Bytes) != 0)
    Bytes = 0;
  P.Asked.Ptx.assign(Bytes, '\0');
  if (Bytes)
    callReal("nvrtcGetPTX", Handle, P.Asked.Ptx.data());
  P.Asked.WantsCubin =
      callReal("nvrtcGetCUBINSize", Handle, &Bytes) == 0 && Bytes > 1;
  P.Checked = askClang(P.Asked);
  if (!P.Checked.Ptx.empty())
    P.Checked.Ptx += '\0';
  std::string Said = P.Checked.Problem.empty()
                         ? P.Checked.Log
                         : "gpubounds: note: " + P.Checked.Problem + "\n";
  // If stderr is closed, there is no one to tell.
  [[maybe_unused]] ssize_t Written =
      write(STDERR_FILENO, Said.data(), Said.size());
}

int giveSize(const char *Name, void *Handle, std::string CompileReply::*Code,
             size_t *Bytes) {
  int Status = callReal(Name, Handle, Bytes);
  if (Status == 0 && !(programAt(Handle).Checked.*Code).empty())
    *Bytes = (programAt(Handle).Checked.*Code).size();
  return Status;
}

int giveCode(const char *Name, void *Handle, std::string CompileReply::*Code,
             char *Into) {
  const std::string &Own = programAt(Handle).Checked.*Code;
  if (Own.empty() || !Into)
    return callReal(Name, Handle, Into);
  Own.copy(Into, Own.size());
  return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
EXPORTED int nvrtcCreateProgram(void **Handle, const char *Source,
                                const char *Name, int NumHeaders,
                                const char *const *Headers,
                                const char *const *HeaderNames) {
  int Status = callReal(__func__, Handle, Source, Name, NumHeaders, Headers,
                        HeaderNames);
  if (Status == 0)
    programAt(*Handle) = {{Name && *Name ? Name : "default_program",
                           Source ? Source : "",
                           Texts(HeaderNames, HeaderNames + NumHeaders),
                           Texts(Headers, Headers + NumHeaders)}};
  return Status;
}

EXPORTED int nvrtcAddNameExpression(void *Handle, const char *Expression) {
  int Status = callReal(__func__, Handle, Expression);
  if (Status == 0)
    programAt(Handle).Asked.NameExpressions.emplace_back(Expression);
  return Status;
}

EXPORTED int nvrtcCompileProgram(void *Handle, int NumOptions,
                                 const char *const *Options) {
  int Status = callReal(__func__, Handle, NumOptions, Options);
  Program &P = programAt(Handle);
  P.Checked = {};
  if (Status == 0 && !P.Asked.Source.empty()) {
    P.Asked.Options.assign(Options, Options + NumOptions);
    compileAgain(Handle, P);
  }
  return Status;
}

EXPORTED int nvrtcGetPTXSize(void *Handle, size_t *Bytes) {
  return giveSize(__func__, Handle, &CompileReply::Ptx, Bytes);
}

EXPORTED int nvrtcGetPTX(void *Handle, char *Into) {
  return giveCode(__func__, Handle, &CompileReply::Ptx, Into);
}

EXPORTED int nvrtcGetCUBINSize(void *Handle, size_t *Bytes) {
  return giveSize(__func__, Handle, &CompileReply::Cubin, Bytes);
}

EXPORTED int nvrtcGetCUBIN(void *Handle, char *Into) {
  return giveCode(__func__, Handle, &CompileReply::Cubin, Into);
}

EXPORTED int nvrtcDestroyProgram(void **Handle) {
  if (Handle) {
    std::lock_guard Locked(programs().Lock);
    programs().ByHandle.erase(*Handle);
  }
  return callReal(__func__, Handle);
}
// NOLINTEND(readability-identifier-naming)

void *hookNvrtcCall(const char *Name, void *Real, void *Library) {
#define HOOK(Call) std::pair(#Call, reinterpret_cast<void *>(Call))
  for (auto [Known, Hook] :
       {HOOK(nvrtcCreateProgram), HOOK(nvrtcAddNameExpression),
        HOOK(nvrtcCompileProgram), HOOK(nvrtcGetPTXSize), HOOK(nvrtcGetPTX),
        HOOK(nvrtcGetCUBINSize), HOOK(nvrtcGetCUBIN),
        HOOK(nvrtcDestroyProgram)}) {
    if (std::strcmp(Name, Known) != 0 || Real == Hook)
      continue;
    // The calls that are not hooked must reach the same copy of NVRTC.
    void *Create = realSymbol(Library, "nvrtcCreateProgram");
    void *Linked = realSymbol(RTLD_NEXT, "nvrtcCreateProgram");
    dlerror();
    std::lock_guard Locked(programs().Lock);
    if (!programs().FirstCall && (!Linked || Linked == Create))
      programs().FirstCall = Create, programs().Library = Library;
    return programs().FirstCall == Create ? Hook : Real;
  }
  return Real;
}

} // namespace gpubounds
