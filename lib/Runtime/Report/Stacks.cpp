#include "Runtime/Report/Stacks.h"
#include "Runtime/Report/Output.h"
#include "Support/Channel.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sstream>
#include <unistd.h>

namespace gpubounds {

Stack currentStack(unsigned Depth) {
  constexpr unsigned OwnFrames = 10;
  Stack Frames(Depth + OwnFrames);
  Frames.resize(backtrace(Frames.data(), Frames.size()));
  return Frames;
}

/// Empty if the program cannot be run.
static std::string outputOf(std::vector<std::string> Command) {
  // Without the program's environment, it preloads nothing and asks no server.
  char *Environment[] = {nullptr};
  Child Tool;
  return Tool.start(std::move(Command), /*IsQuiet=*/true, Environment)
             ? ""
             : receiveMessage(Tool.socket(), -1, /*EndsAtClose=*/true)
                   .value_or("");
}

namespace {
struct Frame {
  std::string Function, Where;
};
} // namespace

/// Several, where calls were inlined.
static std::vector<Frame> framesAt(void *Return, const Dl_info &Info,
                                   const link_map &In) {
  std::string Path =
      *In.l_name ? In.l_name : "/proc/" + std::to_string(getpid()) + "/exe";
  std::string Offset = hex(uintptr_t(Return) - 1 - In.l_addr);
  std::string InModule = std::string(Info.dli_fname) + "+" + Offset, Text;
  for (const char *Tool : {"llvm-addr2line-22", "llvm-addr2line", "addr2line"})
    if (Text.empty())
      Text = outputOf({Tool, "-Cfi", "-e", Path, Offset});
  std::vector<Frame> Frames;
  std::istringstream Lines(Text);
  for (Frame F;
       std::getline(Lines, F.Function) && std::getline(Lines, F.Where);) {
    F.Where = F.Where.substr(0, F.Where.find(" (discriminator"));
    std::string Line = F.Where.substr(F.Where.rfind(':') + 1);
    if (Line == "0" || Line == "?")
      F.Where = InModule;
    Frames.push_back(F);
  }
  if (Frames.empty())
    Frames.push_back({Info.dli_sname ? Info.dli_sname : "??", InModule});
  return Frames;
}

/// The shim, a kernel's stub, one of cudart's templates, or a sanitizer's hook.
static bool isPlumbing(const std::string &Function) {
  return Function.find("__gpubounds") != std::string::npos ||
         Function.find("__device_stub__") != std::string::npos ||
         Function.find("__interceptor_") != std::string::npos ||
         Function.rfind("cudaError cuda", 0) == 0;
}

std::vector<std::string> symbolise(const Stack &Frames) {
  Dl_info Own{};
  dladdr(reinterpret_cast<void *>(&currentStack), &Own);
  std::vector<std::string> Result;
  for (void *Return : Frames) {
    Dl_info Info{};
    link_map *In = nullptr;
    if (!dladdr1(Return, &Info, reinterpret_cast<void **>(&In),
                 RTLD_DL_LINKMAP) ||
        Info.dli_fbase == Own.dli_fbase)
      continue;
    for (const auto &[Function, Where] : framesAt(Return, Info, *In)) {
      if (!isPlumbing(Function))
        Result.push_back(std::string(Function).append(" at ").append(Where));
      if (Function == "main")
        return Result;
    }
  }
  return Result;
}

} // namespace gpubounds
