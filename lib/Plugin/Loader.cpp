// What -fpass-plugin loads. It uses no symbol of LLVM's, so that it loads into
// any clang and can say when that is the wrong one.
#define LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING 1
#include "llvm/Config/llvm-config.h"
#include "llvm/Plugins/PassPlugin.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>

[[noreturn]] static void fail(const std::string &Message) {
  std::fprintf(stderr, "error: gpubounds: %s\n", Message.c_str());
  std::exit(1);
}

static void requireOwnVersion() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  // LLVM has had this function since 16.
  if (auto *GetVersion =
          reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(
              dlsym(RTLD_DEFAULT, "LLVMGetVersion")))
    GetVersion(&Major, &Minor, &Patch);
  std::string Wanted = std::to_string(LLVM_VERSION_MAJOR);
  if (Major != LLVM_VERSION_MAJOR)
    fail("this plugin needs clang " + Wanted + ", but was loaded by " +
         (Major ? "clang " + std::to_string(Major) : "an older clang") +
         "; compile with clang++-" + Wanted);
}

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  requireOwnVersion();
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&requireOwnVersion), &Self);
  std::error_code Ignored;
  std::filesystem::path Plugin =
      std::filesystem::canonical(Self.dli_fname, Ignored).parent_path() /
      "gpubounds" / "plugin.so";
  void *Library = dlopen(Plugin.c_str(), RTLD_NOW);
  void *Entry = Library ? dlsym(Library, "gpubounds_plugin_info") : nullptr;
  if (!Entry)
    fail(std::string(dlerror()) +
         "; use gpubounds.so where it was built or installed, beside its "
         "gpubounds folder");
  llvm::PassPluginLibraryInfo Info{};
  reinterpret_cast<void (*)(llvm::PassPluginLibraryInfo *)>(Entry)(&Info);
  return Info;
}
