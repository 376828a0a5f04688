#include "Frontend/Ptx/ModuleLifter.h"
#include "Analysis/Accesses.h"
#include "Analysis/Signature.h"
#include "Frontend/Ptx/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds::ptx {

constexpr StringLiteral BorrowedAttribute = "gpubounds-borrowed";

StringRef borrowedName(const GlobalVariable &Lifted) {
  return Lifted.getAttribute(BorrowedAttribute).getValueAsString();
}

ModuleLifter::ModuleLifter(const Listing &Whole, llvm::Module &Into,
                           StringRef Architecture,
                           function_ref<bool(StringRef)> IsLibrary)
    : Whole(Whole), Into(Into), Architecture(Architecture), Debug(Into) {
  for (const Declaration &D : Whole.Variables)
    Declared[D.Name].push_back(&D);
  for (const auto &[Number, Path] : Whole.Files) {
    DIFile *File = Debug.createFile(Path, "");
    (IsLibrary(Path) ? LibraryFiles : Files)[Number] = File;
    if (Path == PtxFileName)
      LibraryFiles[Number] = File;
  }
  Debug.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C),
                          Debug.createFile("ptx", ""), "", true, "", 0, "",
                          DICompileUnit::NoDebug);
  Into.addModuleFlag(llvm::Module::Warning, "Debug Info Version",
                     DEBUG_METADATA_VERSION);
}

bool ModuleLifter::indexesSharedItself() const {
  return Declared.contains(TritonsMemory);
}

void ModuleLifter::refuse(const Twine &Why) {
  if (Problem.empty())
    Problem = Why.str();
}

DILocation *ModuleLifter::locate(unsigned Position, llvm::Function &In,
                                 bool IsLibrarys) {
  constexpr size_t MostFrames = 32;
  const auto &Wanted = IsLibrarys ? LibraryFiles : Files;
  SmallVector<SourcePosition> Frames;
  for (; Position && Frames.size() < MostFrames;
       Position = IsLibrarys ? 0 : Whole.Positions[Position].Caller)
    if (SourcePosition Where = Whole.Positions[Position];
        Where.Line && Wanted.contains(Where.File))
      Frames.push_back(Where);
  DILocation *Inner = nullptr;
  for (SourcePosition Where : reverse(Frames))
    Inner = DILocation::get(
        In.getContext(), Where.Line, Where.Column,
        Debug.createLexicalBlockFile(In.getSubprogram(), Wanted.at(Where.File)),
        Inner);
  return Inner;
}

GlobalVariable *ModuleLifter::variable(StringRef Name) {
  const Declaration *Found = nullptr;
  for (const Declaration *D : Declared.lookup(Name)) {
    if (Found && !Found->IsExtern && !D->IsExtern &&
        !(Found->IsVisible && D->IsVisible))
      refuse("several of its files have a variable " + Name);
    if (!Found || Found->IsExtern)
      Found = D;
  }
  return Found ? variable(*Found) : nullptr;
}

GlobalVariable *ModuleLifter::variable(const Declaration &D) {
  GlobalVariable *&Lifted = Variables[&D];
  if (Lifted)
    return Lifted;
  bool IsShared = D.Space == "shared";
  if (D.Bits < 8 || D.NumNames || (D.IsExtern && !IsShared) ||
      !(IsShared || D.Space == "global" || D.Space == "const"))
    refuse("it uses " + D.Name + ", which is no plain variable of its module");
  auto *T = ArrayType::get(Type::getInt8Ty(Into.getContext()), D.bytes());
  // Constant memory can be read at its address in global memory too, and only
  // so from another module.
  Lifted = new GlobalVariable(
      Into, T, false,
      D.IsExtern || !IsShared ? GlobalValue::ExternalLinkage
                              : GlobalValue::InternalLinkage,
      D.IsExtern ? nullptr
      : IsShared ? UndefValue::get(T)
                 : Constant::getNullValue(T),
      D.Name, nullptr, GlobalValue::NotThreadLocal,
      IsShared ? NVPTXAS::ADDRESS_SPACE_SHARED : NVPTXAS::ADDRESS_SPACE_GLOBAL,
      /*isExternallyInitialized=*/!IsShared);
  Lifted->setAlignment(D.align());
  if (!IsShared)
    Lifted->addAttribute(BorrowedAttribute, D.Name);
  if (IsShared && D.IsExtern && D.Name == TritonsMemory)
    Lifted->addAttribute(IndexedByCompiler);
  return Lifted;
}

/// Old PTX runs on GPUs that its version cannot name.
static unsigned oldestVersionFor(StringRef Architecture) {
  unsigned Number = 0;
  Architecture.substr(strlen("sm_")).consumeInteger(10, Number);
  return Number == 88 || Number == 110 ? 90
         : Number >= 100               ? 88
         : Number >= 80                ? 78
                                       : 63;
}

static DenseSet<StringRef> pointerParametersOf(const Function &F) {
  DenseSet<StringRef> Registers = pointerRegistersOf(F), Names;
  for (const Statement &S : F.Body)
    if (S.name() == "ld" && S.has("param") && S.Operands.size() == 2 &&
        S.Operands[1].Parts.size() == 1 &&
        Registers.contains(S.Operands[0].Text))
      Names.insert(S.Operands[1].Parts[0].Text);
  return Names;
}

static FunctionType *typeOf(const Function &F, LLVMContext &Context) {
  DenseSet<StringRef> Pointers = pointerParametersOf(F);
  Type *Pointer = PointerType::getUnqual(Context),
       *Result = Type::getVoidTy(Context);
  auto TypeOf = [&](const Declaration &D) -> Type * {
    return D.IsArray ||
                   (D.Bits == 64 && (D.IsPointer || Pointers.contains(D.Name)))
               ? Pointer
               : Type::getIntNTy(Context, std::max(D.Bits, 8u));
  };
  SmallVector<Type *> Params(map_range(F.Params, TypeOf));
  if (F.HasBody)
    Params.append(F.Results.size(), Pointer);
  else if (F.Name == "malloc")
    Result = Pointer;
  else if (F.Name == "free")
    Params = {Pointer};
  else if (!F.Results.empty())
    Result = TypeOf(F.Results[0]);
  return FunctionType::get(Result, Params, false);
}

void ModuleLifter::addLaunchBounds(const Function &F, llvm::Function &Kernel) {
  for (const Directive &D : F.Directives) {
    StringRef Name = StringSwitch<StringRef>(D.Name)
                         .Case(".maxntid", "nvvm.maxntid")
                         .Case(".reqntid", "nvvm.reqntid")
                         .Case(".maxnreg", "nvvm.maxnreg")
                         .Case(".minnctapersm", "nvvm.minctasm")
                         .Case(".reqnctapercluster", "nvvm.cluster_dim")
                         .Case(".maxclusterrank", "nvvm.maxclusterrank")
                         .Default("");
    SmallVector<uint64_t, 3> Values = D.Values;
    while (Values.size() > 1 && Values.back() == 1)
      Values.pop_back();
    if (!Name.empty() && !Values.empty())
      Kernel.addFnAttr(
          Name,
          join(map_range(Values, [](uint64_t N) { return utostr(N); }), ","));
    else if (D.Name != ".explicitcluster")
      refuse("gpubounds does not support " + D.Name);
  }
}

static void markGuesses(const Function &F, llvm::Function &Kernel) {
  DenseSet<StringRef> Sure = addressRegistersOf(F);
  for (const Statement &S : F.Body) {
    if (S.name() != "ld" || !S.has("param") || !S.Text.ends_with("64") ||
        S.Operands.size() != 2 || S.Operands[1].Parts.size() != 1)
      continue;
    const Operand &Data = S.Operands[0], &Place = S.Operands[1].Parts[0];
    auto Param = find_if(F.Params, [&](const Declaration &D) {
      return D.Name == Place.Text && !D.IsPointer;
    });
    if (Param == F.Params.end())
      continue;
    for (auto [Index, Word] : enumerate(Data.words()))
      if (!Sure.contains(Word.Text))
        Kernel.addParamAttr(
            Param - F.Params.begin(),
            Attribute::get(
                Kernel.getContext(),
                (GuessedAt + Twine(Place.Offset + 8 * Index)).str()));
  }
}

void ModuleLifter::makeKernel(const Function &F, llvm::Function &Kernel) {
  LLVMContext &Context = Into.getContext();
  Kernel.setCallingConv(CallingConv::PTX_Kernel);
  for (auto [Index, D] : enumerate(F.Params)) {
    Align Natural(std::max(D.Bits / 8, 1u));
    if (D.Bits < 8 || D.Bits > 64 || D.Space != "param" ||
        (!D.IsArray && D.Alignment > Natural.value()))
      refuse("gpubounds does not support its parameter " + D.Name);
    // As a grid constant, it has an address without being copied.
    if (D.IsArray)
      Kernel.addParamAttrs(Index, AttrBuilder(Context)
                                      .addByValAttr(ArrayType::get(
                                          Type::getInt8Ty(Context), D.bytes()))
                                      .addAlignmentAttr(D.align())
                                      .addAttribute("nvvm.grid_constant"));
  }
  markGuesses(F, Kernel);
  addLaunchBounds(F, Kernel);
}

llvm::Function &ModuleLifter::declare(const Function &F) {
  if (llvm::Function *Known = Functions.lookup(&F))
    return *Known;
  if (!F.HasBody && !is_contained({"vprintf", "__assertfail", "malloc", "free",
                                   "cudaGraphSetConditional"},
                                  F.Name))
    refuse("it calls " + F.Name + ", which its PTX does not define");
  llvm::Function &New = *llvm::Function::Create(
      typeOf(F, Into.getContext()),
      F.HasBody && !F.IsKernel ? GlobalValue::InternalLinkage
                               : GlobalValue::ExternalLinkage,
      F.Name, Into);
  if (F.IsKernel)
    makeKernel(F, New);
  New.setConvergent();
  New.setDoesNotThrow();
  New.addFnAttr("target-cpu", Architecture);
  New.addFnAttr(
      "target-features",
      "+ptx" + utostr(std::max(Whole.Version, oldestVersionFor(Architecture))));
  if (F.HasBody)
    New.setSubprogram(Debug.createFunction(
        nullptr, F.Name, "", Debug.createFile(Into.getSourceFileName(), ""), 0,
        Debug.createSubroutineType(Debug.getOrCreateTypeArray({})), 0,
        DINode::FlagZero, DISubprogram::SPFlagDefinition));
  return *(Functions[&F] = &New);
}

Error ModuleLifter::run(const Function &Kernel) {
  declare(Kernel);
  size_t NumStatements = 0;
  for (size_t Next = 0; Next < Functions.size() && !hasRefused();) {
    auto [From, To] = Functions.begin()[Next++];
    NumStatements += From->Body.size();
    if (!From->Problem.empty())
      refuse(From->Problem);
    else if (NumStatements > MostStatements)
      refuse("it has more than " + Twine(MostStatements) + " statements");
    else if (From->HasBody)
      liftBody(*From, *To, *this);
  }
  Debug.finalize();
  if (!hasRefused() && verifyModule(Into))
    refuse("its PTX is not valid");
  return hasRefused() ? createStringError(Problem) : Error::success();
}

Expected<std::unique_ptr<llvm::Module>>
lift(const Listing &Whole, StringRef Kernel, StringRef Architecture,
     function_ref<bool(StringRef)> IsLibrary, LLVMContext &Context) {
  const Function *F = Whole.function(Kernel);
  if (!F || !F->IsKernel || !F->HasBody)
    return createStringError("its PTX has no kernel " + Kernel);
  auto Lifted =
      std::make_unique<llvm::Module>("the PTX of " + Kernel.str(), Context);
  Lifted->setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  Lifted->setDataLayout(Lifted->getTargetTriple().computeDataLayout());
  if (Error Failure =
          ModuleLifter(Whole, *Lifted, Architecture, IsLibrary).run(*F))
    return Failure;
  return Lifted;
}

} // namespace gpubounds::ptx
