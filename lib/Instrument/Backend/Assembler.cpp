#include "Instrument/Backend/Assembler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Target/TargetMachine.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gpubounds {

SetVector<GlobalValue *> reachedFrom(ArrayRef<Function *> Roots) {
  SetVector<GlobalValue *> Reached;
  SetVector<Constant *> Seen(Roots.begin(), Roots.end());
  auto AddOperands = [&](User &By) {
    for (Value *Operand : By.operands())
      if (isa<Constant>(Operand) && !isa<ConstantData>(Operand))
        Seen.insert(cast<Constant>(Operand));
  };
  for (size_t Next = 0; Next < Seen.size();) {
    Constant *C = Seen[Next++];
    if (auto *Global = dyn_cast<GlobalValue>(C))
      Reached.insert(Global);
    AddOperands(*C);
    if (auto *F = dyn_cast<Function>(C))
      for (Instruction &I : instructions(*F))
        AddOperands(I);
  }
  return Reached;
}

/// Variables stay, as inline PTX may name them.
static void keepOnly(Module &M, ArrayRef<Function *> Roots) {
  SetVector<GlobalValue *> Needed = reachedFrom(Roots);
  for (Function &F : M)
    if (!Needed.contains(&F))
      F.deleteBody();
  for (GlobalVariable &Global : make_early_inc_range(M.globals()))
    if (Global.hasAppendingLinkage())
      Global.eraseFromParent();
    else if (!Needed.contains(&Global) && Global.hasInitializer() &&
             !isa<UndefValue>(Global.getInitializer()))
      Global.setInitializer(Constant::getNullValue(Global.getValueType()));
  StripDebugInfo(M);
}

[[noreturn]] static void failWith(const Twine &Reason) {
  errs() << "error: " << Reason << "\n";
  _exit(1);
}

/// Runs in a child process, since the back end has errors that end a process.
[[noreturn]] static void writePtx(Module &M, ArrayRef<Function *> Roots,
                                  unsigned Level, StringRef Path) {
  // The compiler's own handlers would delete its output.
  sys::unregisterHandlers();
  remove_fatal_error_handler();
  install_fatal_error_handler(
      [](void *, const char *Reason, bool) { failWith(Reason); });
  M.getContext().setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  M.getContext().setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *Info, void *) {
        std::string Text;
        raw_string_ostream Stream(Text);
        DiagnosticPrinterRawOStream Printer(Stream);
        if (Info->getSeverity() != DS_Error)
          return;
        Info->print(Printer);
        failWith(Text);
      });
  M.getContext().setLLVMRemarkStreamer(nullptr);

  keepOnly(M, Roots);
  std::string Problem;
  const Target *Gpu =
      TargetRegistry::lookupTarget(M.getTargetTriple(), Problem);
  if (!Gpu)
    failWith(Problem);
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Fast;
  TargetMachine *Machine = Gpu->createTargetMachine(
      M.getTargetTriple(),
      Roots[0]->getFnAttribute("target-cpu").getValueAsString(),
      Roots[0]->getFnAttribute("target-features").getValueAsString(), Options,
      std::nullopt, std::nullopt, *CodeGenOpt::getLevel(Level));
  std::error_code Failure;
  raw_fd_ostream Out(Path, Failure);
  {
    legacy::PassManager Passes;
    if (Failure || Machine->addPassesToEmitFile(Passes, Out, nullptr,
                                                CodeGenFileType::AssemblyFile))
      failWith("no PTX can be written");
    Passes.run(M);
  }
  Out.close();
  _exit(Out.has_error());
}

static bool writePtxApart(Module &M, ArrayRef<Function *> Roots, unsigned Level,
                          StringRef Path, StringRef Log) {
  pid_t Child = fork();
  if (Child == 0) {
    int File = -1;
    if (sys::fs::openFileForWrite(Log, File) || dup2(File, STDERR_FILENO) < 0)
      _exit(1);
    writePtx(M, Roots, Level, Path);
  }
  int Status = 1;
  return Child > 0 &&
         sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) == Child &&
         Status == 0;
}

/// What follows "error :" or "fatal :", which is free of temporary names.
static StringRef firstError(StringRef Log) {
  for (StringRef Line : split(Log, '\n'))
    for (StringRef Severity : {"error", "fatal"})
      if (StringRef Rest = Line.split(Severity).second.ltrim();
          Rest.consume_front(":"))
        return Rest.trim();
  return "the compiler crashed";
}

bool Assembler::isStrict() const {
  return is_contained(Flags, "-Werror") ||
         is_contained(Flags, "--warning-as-error");
}

Expected<StringMap<RegisterUse>>
Assembler::assemble(Module &M, ArrayRef<Function *> Roots) const {
  SmallString<128> Ptx, Log;
  if (std::error_code Failure =
          sys::fs::createTemporaryFile("gpubounds", "log", Log))
    return errorCodeToError(Failure);
  FileRemover RemoveLog(Log);
  if (std::error_code Failure =
          sys::fs::createTemporaryFile("gpubounds", "ptx", Ptx))
    return errorCodeToError(Failure);
  FileRemover RemovePtx(Ptx);

  StringRef Cpu = Roots[0]->getFnAttribute("target-cpu").getValueAsString();
  std::string Level = "-O" + utostr(OptimisationLevel);
  SmallVector<StringRef> Command{Ptxas, "-v",        "-arch", Cpu,
                                 "-o",  "/dev/null", Ptx};
  if (none_of(Flags, [](StringRef Flag) {
        return Flag.starts_with("-O") || Flag.starts_with("--opt-level") ||
               Flag == "-g";
      }))
    Command.push_back(Level);
  if (IsRelocatable)
    Command.push_back("-c");
  append_range(Command, Flags);
  bool IsDone =
      writePtxApart(M, Roots, OptimisationLevel, Ptx, Log) &&
      (Ptxas.empty() || !sys::ExecuteAndWait(Ptxas, Command, std::nullopt,
                                             {StringRef(), Log, Log}));
  ErrorOr<std::unique_ptr<MemoryBuffer>> Said = MemoryBuffer::getFile(Log);
  StringRef Rest = Said ? (*Said)->getBuffer() : "";
  if (!IsDone)
    return createStringError(firstError(Rest));
  StringMap<RegisterUse> Counts;
  while (!Rest.empty()) {
    Rest = Rest.split("entry function '").second;
    if (RegisterUse Use;
        !Rest.split("Used ").second.consumeInteger(10, Use.Count) &&
        !Rest.split("spill stores, ")
             .second.consumeInteger(10, Use.ReloadedBytes))
      Counts[Rest.split('\'').first] = Use;
  }
  return Counts;
}

} // namespace gpubounds
