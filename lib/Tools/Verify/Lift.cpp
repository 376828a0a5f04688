#include "Tools/Verify/Lift.h"
#include "Frontend/Ptx/Lifter.h"
#include "Tools/Nvcc/Installation.h"
#include "Tools/Verify/Compile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;

namespace gpubounds {

static Error checkNames(ArrayRef<std::string> Given, const ptx::Function &F) {
  if (Given.size() > F.Params.size())
    return createStringError("--parameters has " +
                             countOf(Given.size(), "name") + ", but it has " +
                             countOf(F.Params.size(), "parameter") +
                             "; --kernel chooses among kernels");
  for (const std::string &Name : Given)
    if (Name.empty() || isDigit(Name[0]) || !all_of(Name, isWordPart) ||
        count(Given, Name) > 1)
      return createStringError("'" + Name +
                               "' in --parameters is no name, or is repeated");
  // It would hide the launch's own, which the PTX may give.
  for (StringRef Word : {"grid", "block", "shared"})
    if (is_contained(Given, Word))
      return createStringError(
          "'" + Word +
          "' in --parameters is a word of descriptions; choose another");
  return Error::success();
}

/// It is a process of its own, as it is for a running program.
static Expected<Descriptor> runLifter(const std::string &Lifter, StringRef Code,
                                      StringRef Symbol,
                                      ArrayRef<std::string> Parameters) {
  SmallString<128> Input, Details;
  for (SmallString<128> *Path : {&Input, &Details})
    if (std::error_code Problem =
            sys::fs::createTemporaryFile("gpubounds", "", *Path))
      return createFileError("a temporary file", Problem);
  FileRemover InputRemover(Input), DetailsRemover(Details);
  if (Error Failure = writeToOutput(Input, [&](raw_ostream &Out) {
        Out << Code;
        return Error::success();
      }))
    return Failure;

  std::vector<std::string> Command{
      Lifter, "--print=nothing", ("-gpubounds-details=" + Details).str(),
      // No launch is waiting, so the solver gets the time that a build gives.
      "-gpubounds-solver-timeout=" + utostr(SolverOptions().TimeoutMs)};
  for (const std::string &Name : Parameters)
    Command.push_back("--parameter=" + Name);
  Command.insert(Command.end(), {"--", Input.c_str(), Symbol.str()});
  if (std::string Said; execute(Command, &Said)) {
    StringRef Why = StringRef(Said).trim();
    Why.consume_front(("gpubounds-ptx: " + Input + ": ").str());
    return createStringError(Why);
  }
  return readDescriptor(Details);
}

/// A description may speak of parameters that no access depends on.
static std::vector<Field> otherParameters(const ptx::Function &F,
                                          const Kernel &K,
                                          ArrayRef<std::string> Names) {
  std::vector<Field> Others;
  for (uint32_t I = 0; I < F.Params.size(); ++I)
    if (const ptx::Declaration &D = F.Params[I];
        !D.IsArray &&
        none_of(K.Fields, [&](const Field &Used) { return Used.Param == I; }))
      Others.push_back(
          {I < Names.size() ? Names[I] : "parameter " + utostr(I + 1), I, 0,
           D.Bits / 8, !D.IsPointer, D.IsPointer});
  return Others;
}

/// PTX has no position for a function. Its last statement tells the file, as
/// the first may be inlined.
static Location startOf(const ptx::Function &F, const ptx::Listing &Whole) {
  std::optional<ptx::SourcePosition> Start;
  for (const ptx::Statement &S : reverse(F.Body)) {
    ptx::SourcePosition At = Whole.Positions[S.From];
    while (At.Caller)
      At = Whole.Positions[At.Caller];
    if (At.Line && Whole.Files.contains(At.File) &&
        (!Start || Start->File == At.File))
      Start = At;
  }
  if (Start)
    return {Whole.Files.lookup(Start->File), Start->Line};
  return {PtxFileName.str(), F.Body.empty() ? 0 : F.Body[0].Line};
}

static PtxFacts factsOf(const ptx::Function &F, const ptx::Listing &Whole) {
  PtxFacts Facts;
  for (const ptx::Directive &D : F.Directives)
    if (D.Name == ".reqntid")
      Facts.Block = D.Values;
  // Triton always fixes the block. Other code may only share the name.
  Facts.IsTritons = !Facts.Block.empty() &&
                    any_of(Whole.Variables, [](const ptx::Declaration &D) {
                      return D.IsExtern && D.Name == ptx::TritonsMemory;
                    });
  return Facts;
}

Expected<LiftedKernel> lift(const BuiltFile &File, const BuiltModule &Module,
                            StringRef Symbol, ArrayRef<std::string> Parameters,
                            const std::string &Lifter) {
  const ptx::Function *F =
      Module.Source ? Module.Source->Whole.function(Symbol) : nullptr;
  if (!F || !F->HasBody)
    return createStringError(Module.Problem);
  if (Error Failure = checkNames(Parameters, *F))
    return Failure;
  Expected<Descriptor> Made =
      runLifter(Lifter, Module.Code, Symbol, Parameters);
  if (!Made)
    return Made.takeError();
  if (Made->Kernels.size() != 1 || Made->Details.size() != 1)
    return createStringError(Lifter + " did not describe it");

  LiftedKernel Lifted{std::move(Made->Kernels[0]), std::move(Made->Details[0])};
  Lifted.Details.Declared = otherParameters(*F, Lifted.Described, Parameters);
  Lifted.Details.Where = startOf(*F, Module.Source->Whole);
  auto Rename = [&](Location &Where) {
    if (Where.File == PtxFileName || !Where.Line)
      Where.File = File.Path + (File.IsText ? "" : "(PTX)");
  };
  Rename(Lifted.Details.Where);
  for (Site &S : Lifted.Described.Sites)
    Rename(S.Where);
  Lifted.Facts = factsOf(*F, Module.Source->Whole);
  return Lifted;
}

} // namespace gpubounds
