// What -fpass-plugin loads. It uses no symbol of LLVM's, so that it loads into
// any clang and can say when that is the wrong one.
#define LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING 1
#include "Support/OwnFolder.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Plugins/PassPlugin.h"

#include <cstdio>
#include <cstdlib>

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

static void *loadPart(const char *Name) {
  void *Library =
      dlopen((gpubounds::ownFolder() / "gpubounds" / Name).c_str(), RTLD_NOW);
  if (!Library)
    fail(std::string(dlerror()) +
         "; use gpubounds.so where it was built or installed, beside its "
         "gpubounds folder");
  return Library;
}

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  requireOwnVersion();
  void *Entry = dlsym(loadPart("gpubounds-passes.so"), "gpubounds_plugin_info");
  if (!Entry)
    fail(dlerror());
  // The vtable of clang::PluginASTAction, which opt lacks.
  if (dlsym(RTLD_DEFAULT, "_ZTVN5clang15PluginASTActionE"))
    loadPart("clang.so");
  llvm::PassPluginLibraryInfo Info{};
  reinterpret_cast<void (*)(llvm::PassPluginLibraryInfo *)>(Entry)(&Info);
  return Info;
}
