#include "Device/Assembler.h"
#include "Analysis/Signature.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gpubounds {

static std::unique_ptr<Module> keepOnly(const Module &M,
                                        const StringSet<> &Kernels) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Copy =
      CloneModule(M, Map, [&](const GlobalValue *Global) {
        const auto *F = dyn_cast<Function>(Global);
        return F ? !isKernel(*F) || Kernels.contains(F->getName())
                 : !Global->getName().starts_with("__gpubounds_descriptor");
      });
  StripDebugInfo(*Copy);
  removeFromUsedLists(*Copy, [](Constant *) { return true; });
  return Copy;
}

static bool writePtx(Module &M, const Function &Kernel, StringRef Cpu,
                     raw_pwrite_stream &Out) {
  std::string Problem;
  const Target *Gpu =
      TargetRegistry::lookupTarget(M.getTargetTriple(), Problem);
  if (!Gpu)
    return false;
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Fast;
  std::unique_ptr<TargetMachine> Machine(Gpu->createTargetMachine(
      M.getTargetTriple(), Cpu,
      Kernel.getFnAttribute("target-features").getValueAsString(), Options,
      std::nullopt));
  legacy::PassManager Passes;
  if (!Machine || Machine->addPassesToEmitFile(Passes, Out, nullptr,
                                               CodeGenFileType::AssemblyFile))
    return false;
  Passes.run(M);
  return true;
}

StringMap<unsigned> countRegisters(const Module &M, const StringSet<> &Kernels,
                                   StringRef Ptxas) {
  StringMap<unsigned> Counts;
  SmallString<128> Ptx, Log;
  int File = -1;
  if (Kernels.empty() || Ptxas.empty() ||
      sys::fs::createTemporaryFile("gpubounds", "log", Log))
    return Counts;
  FileRemover RemoveLog(Log);
  if (sys::fs::createTemporaryFile("gpubounds", "ptx", File, Ptx))
    return Counts;
  FileRemover RemovePtx(Ptx);
  const Function &Any = *M.getFunction(Kernels.begin()->first());
  StringRef Cpu = Any.getFnAttribute("target-cpu").getValueAsString();
  raw_fd_ostream Out(File, /*shouldClose=*/true);
  bool IsWritten = writePtx(*keepOnly(M, Kernels), Any, Cpu, Out);
  Out.close();
  IsWritten &= !Out.has_error();
  Out.clear_error();
  if (!IsWritten ||
      sys::ExecuteAndWait(Ptxas,
                          {Ptxas, "-v", "-arch", Cpu, "-o", "/dev/null", Ptx},
                          std::nullopt, {StringRef(), Log, Log}))
    return Counts;

  ErrorOr<std::unique_ptr<MemoryBuffer>> Said = MemoryBuffer::getFile(Log);
  for (StringRef Rest = Said ? (*Said)->getBuffer() : ""; !Rest.empty();) {
    Rest = Rest.split("entry function '").second;
    if (unsigned Count; !Rest.split("Used ").second.consumeInteger(10, Count))
      Counts[Rest.split('\'').first] = Count;
  }
  return Counts;
}

} // namespace gpubounds
