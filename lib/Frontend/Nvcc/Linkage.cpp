#include "Frontend/Nvcc/Linkage.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gpubounds {

static cl::opt<bool> AreStatic(
    "gpubounds-static-stubs", cl::Hidden,
    cl::desc("Each file launches its own instances of kernel templates"));
static cl::opt<bool>
    AreProtected("gpubounds-protected-stubs", cl::Hidden,
                 cl::desc("Each shared library launches its own kernels"));

static cl::opt<bool> RegistersFirst(
    "gpubounds-register-first", cl::Hidden,
    cl::desc("A file's static constructors may use its kernels and variables"));

/// clang runs the file's own constructors before the one that registers it.
static void registerFirst(Module &M) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global_ctors");
  auto *Old =
      dyn_cast_or_null<ConstantArray>(List ? List->getInitializer() : nullptr);
  if (!Old)
    return;
  SmallVector<Constant *> Entries;
  for (Value *Entry : Old->operand_values()) {
    auto *Own = cast<Constant>(Entry);
    bool Registers =
        Own->getAggregateElement(1)->getName() == "__cuda_module_ctor";
    Entries.insert(Registers ? Entries.begin() : Entries.end(), Own);
  }
  List->setInitializer(ConstantArray::get(Old->getType(), Entries));
}

/// In relocatable code, clang renames a static variable once it has seen the
/// host use it. The kernels before that point are left with the old name.
static void joinRenamedVariables(Module &M) {
  SmallVector<std::pair<GlobalVariable *, GlobalVariable *>> Pairs;
  for (GlobalVariable &Renamed : M.globals())
    if (auto [Name, Suffix] = Renamed.getName().rsplit("__static__");
        !Suffix.empty())
      if (GlobalVariable *Old = M.getNamedGlobal(Name);
          Old && Old->isDeclaration())
        Pairs.emplace_back(Old, &Renamed);
  for (auto [Old, Renamed] : Pairs) {
    Old->replaceAllUsesWith(Renamed);
    Old->eraseFromParent();
  }
}

/// clang names relocatable code after its source alone, so two objects from
/// files of one name could not be linked. False if there is no such code.
static bool nameModuleByContent(Module &M) {
  GlobalVariable *Id = nullptr;
  std::string Content;
  for (GlobalVariable &Global : M.globals()) {
    auto *Bytes = dyn_cast_or_null<ConstantDataArray>(
        Global.hasInitializer() ? Global.getInitializer() : nullptr);
    if (Bytes && Global.getSection() == "__nv_module_id")
      Id = &Global;
    else if (Bytes && Global.getSection() == "__nv_relfatbin")
      Content += Bytes->getRawDataValues();
  }
  if (!Id)
    return false;
  std::string Old(
      cast<ConstantDataArray>(Id->getInitializer())->getAsCString());
  for (const GlobalValue &Global : M.global_values())
    Content += Global.getName();
  std::string New = Old + utohexstr(xxh3_64bits(Content));
  Id->replaceInitializer(ConstantDataArray::getString(M.getContext(), New));
  for (const char *Prefix : {"__fatbinwrap", "__cudaRegisterLinkedBinary"})
    if (GlobalValue *Named = M.getNamedValue(Prefix + Old))
      Named->setName(Prefix + New);
  return true;
}

/// Since CUDA 13, no other file or library can stand in for a kernel.
static void bindStubsLocally(Module &M) {
  for (Function &Stub : M) {
    if (Stub.isDeclaration() || Stub.hasLocalLinkage() ||
        !Stub.getName().contains("__device_stub__"))
      continue;
    if (AreStatic && Stub.hasLinkOnceLinkage()) {
      Stub.setComdat(nullptr);
      Stub.setLinkage(GlobalValue::InternalLinkage);
    } else if (AreProtected && Stub.hasDefaultVisibility()) {
      // nvcc hides it, unless an attribute says otherwise. IR does not tell.
      Stub.setVisibility(GlobalValue::ProtectedVisibility);
    }
  }
}

PreservedAnalyses linkLikeNvcc(Module &M) {
  if (M.getTargetTriple().isNVPTX()) {
    joinRenamedVariables(M);
    return PreservedAnalyses::none();
  }
  bool IsEarly = RegistersFirst || M.getFunction("__cudaRegisterManagedVar");
  if (IsEarly)
    registerFirst(M);
  if (!nameModuleByContent(M) && !AreStatic && !AreProtected && !IsEarly)
    return PreservedAnalyses::all();
  bindStubsLocally(M);
  return PreservedAnalyses::none();
}

} // namespace gpubounds
