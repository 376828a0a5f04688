#include "Runtime/Report/Stacks.h"
#include "Runtime/Report/Output.h"
#include "Support/Channel.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sstream>
#include <unistd.h>
#include <unwind.h>

namespace gpubounds {

/// Those of gpubounds, and of cudart and a library such as cuBLAS.
constexpr unsigned InnerFrames = 20;

Stack currentStack(unsigned Depth) {
  Stack Frames(Depth + InnerFrames);
  Frames.resize(backtrace(Frames.data(), Frames.size()));
  return Frames;
}

StackTrail::StackTrail(const void *Frame, unsigned Depth, Stack &Found) {
  auto Visit = [&](_Unwind_Context *At) {
    auto *Return = reinterpret_cast<void *>(_Unwind_GetIP(At));
    // A call pushes its return address just below the callee's frame.
    void *const *Slot = reinterpret_cast<void **>(_Unwind_GetCFA(At)) - 1;
    if (!Return || (Found.empty() && Slot < Frame))
      return _URC_NO_REASON;
    Found.push_back(Return);
    // It is not so for a signal's frame.
    if (IsSound = IsSound && *Slot == Return; IsSound)
      Marks.emplace_back(Slot, Return);
    return Found.size() < Depth + InnerFrames ? _URC_NO_REASON
                                              : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(
      [](_Unwind_Context *At, void *Own) {
        return (*static_cast<decltype(Visit) *>(Own))(At);
      },
      &Visit);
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

/// The shim, a kernel's stub, a static cudart, or a sanitizer's hook.
static bool isPlumbing(const std::string &Function) {
  constexpr const char *Anywhere[] = {"__gpubounds", "__device_stub__",
                                      "__interceptor_", "gpubounds::Row<"},
                       *AtStart[] = {"cudaError cuda", "libcudart_static_",
                                     "__cuda", "cudaLaunchKernel"};
  auto Place = [&](const char *Part) { return Function.find(Part); };
  return std::any_of(
             std::begin(Anywhere), std::end(Anywhere),
             [&](auto *Part) { return Place(Part) != Function.npos; }) ||
         std::any_of(std::begin(AtStart), std::end(AtStart),
                     [&](auto *Part) { return Place(Part) == 0; });
}

/// Null for a frame of gpubounds' libraries or of CUDA's own.
static const link_map *programsModule(void *Return, Dl_info &Info) {
  constexpr const char *Others[] = {"/gpubounds/preload.so", "/libcudart.so",
                                    "/libcuda.so"};
  Dl_info Own{};
  link_map *In = nullptr;
  dladdr(reinterpret_cast<void *>(&currentStack), &Own);
  if (!dladdr1(Return, &Info, reinterpret_cast<void **>(&In),
               RTLD_DL_LINKMAP) ||
      Info.dli_fbase == Own.dli_fbase)
    return nullptr;
  auto IsIn = [&](const char *Name) { return std::strstr(In->l_name, Name); };
  return std::any_of(std::begin(Others), std::end(Others), IsIn) ? nullptr : In;
}

std::vector<std::string> symbolise(const Stack &Frames, size_t Most) {
  std::vector<std::string> Result;
  const link_map *Nameless = nullptr;
  for (void *Return : Frames) {
    Dl_info Info{};
    const link_map *In = programsModule(Return, Info);
    if (!In)
      continue;
    for (const auto &[Function, Where] : framesAt(Return, Info, *In)) {
      // One frame stands for a run in a library that has no names.
      bool IsRepeated = Function == "??" && Nameless == In && *In->l_name;
      Nameless = Function == "??" ? In : nullptr;
      if (!IsRepeated && !isPlumbing(Function))
        Result.push_back(std::string(Function).append(" at ").append(Where));
      if (Function == "main" || Result.size() == Most)
        return Result;
    }
  }
  return Result;
}

std::string callingLibrary(const Stack &Frames) {
  for (void *Return : Frames)
    if (Dl_info Info{}; programsModule(Return, Info))
      return Info.dli_fname;
  return "";
}

} // namespace gpubounds
