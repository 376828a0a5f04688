#include "Image.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace cudadouble {
namespace {

template <class T> decltype(auto) check(T Result) {
  return ExitOnError("cuda-double: ")(std::move(Result));
}

struct Engine {
  Engine() {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    auto Host = check(orc::JITTargetMachineBuilder::detectHost());
    // Optimising again would exploit the bugs that the tests plant.
    Host.setCodeGenOptLevel(CodeGenOptLevel::None);
    Host.setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
    Host.getOptions().TrapUnreachable = true;
    Machine = check(Host.createTargetMachine());
    Jit = check(orc::LLJITBuilder()
                    .setJITTargetMachineBuilder(Host)
                    .setPlatformSetUp(orc::setUpInactivePlatform)
                    .create());
  }

  std::unique_ptr<TargetMachine> Machine;
  std::unique_ptr<orc::LLJIT> Jit;
  unsigned Libraries = 0;
};

} // namespace

Image compileImage(StringRef Bitcode) {
  TargetMachine &Machine = *immortal<Engine>().Machine;
  LLVMContext Types;
  auto M = check(parseBitcodeFile({Bitcode, "device code"}, Types));
  Image Result = retarget(*M, Machine.createDataLayout());
  M->setTargetTriple(Machine.getTargetTriple());
  if (verifyModule(*M, &errs()))
    reportFatalUsageError("cuda-double: the device code is not valid IR");
  Result.Object = check(orc::SimpleCompiler(Machine)(*M))->getBuffer().str();
  return Result;
}

std::function<void *(StringRef)> linkImage(const Image &I) {
  Engine &E = immortal<Engine>();
  orc::JITDylib &Library =
      check(E.Jit->createJITDylib("module" + std::to_string(E.Libraries++)));
  check(
      E.Jit->addObjectFile(Library, MemoryBuffer::getMemBufferCopy(I.Object)));
  return [&E, &Library](StringRef Name) {
    return check(E.Jit->lookup(Library, Name)).toPtr<void *>();
  };
}

} // namespace cudadouble
