#include "Plugin/Printers.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Induction.h"
#include "Analysis/Waiting.h"
#include "Format/Wording.h"
#include "Normalize/Normalizer.h"
#include "Plugin/Options.h"
#include "Prover/Symbolic/KernelModel.h"
#include "Prover/Symbolic/LaunchObligations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Printable.h"

using namespace llvm;

namespace gpubounds {

static Printable operand(const Value *V) {
  return Printable([V](raw_ostream &Out) { V->printAsOperand(Out, false); });
}

static void printCleanCopy(KernelAccesses &Kernel, raw_ostream &Out) {
  Out << Kernel.Clean;
}

static void printAccesses(KernelAccesses &Kernel, raw_ostream &Out) {
  for (const Object &O : Kernel.Pointers.objects()) {
    Out << "  object " << O.Name << ": " << name(O.Kind);
    Out << (O.Bytes ? ", " + countOf(O.Bytes, "byte") : "") << "\n";
  }
  for (const Access &A : Kernel.All) {
    Out << "  " << Kernel.describe(A);
    if (A.Pointer)
      Out << ", at " << operand(A.Pointer) << ", aligned to " << A.Alignment;
    if (A.Length && !A.fixedLength())
      Out << ", of " << operand(A.Length) << " bytes";
    if (A.Predicate)
      Out << ", if " << operand(A.Predicate);
    for (const SubObject &Part : A.Within)
      if (Out << ", within " << Part.Name; Part.Bytes)
        Out << " of " << operand(Part.Bytes) << " bytes";
    Out << (A.isCheckable() ? "" : ", unchecked: ") << A.From.Unknown << "\n";
  }
  if (mayWaitForOtherBlocks(Kernel.Clean))
    Out << "  its blocks may wait for each other\n";
}

static void printInductions(KernelAccesses &Kernel, raw_ostream &Out) {
  DominatorTree Dominators(Kernel.Clean);
  LoopInfo Loops(Dominators);
  auto IsField = [&](Value *V) { return Kernel.Params.fieldOf(V).has_value(); };
  for (Loop *L : Loops.getLoopsInPreorder()) {
    Out << "  loop " << operand(L->getHeader());
    if (std::optional<CountedLoop> Counted = countedLoop(*L, Dominators))
      Out << ", while " << operand(Counted->Counter) << " "
          << Counted->Predicate << " " << operand(Counted->Bound);
    Out << "\n";
    for (PHINode &Phi : L->getHeader()->phis()) {
      Out << "    " << operand(&Phi);
      std::optional<Induction> Variable = inductionOf(Phi, *L);
      if (!Variable) {
        Out << " is no induction\n";
        continue;
      }
      Out << " starts at " << operand(*Variable->Start)
          << (Variable->Kind == Induction::Doubles  ? ", doubles"
              : Variable->Kind == Induction::Halves ? ", halves"
                                                    : "");
      for (auto [At, Amount, Scale] : Variable->Steps)
        Out << ", adds " << Scale << " * " << operand(Amount)
            << (isInvariant(Amount, *L, IsField) ? "" : " (which varies)");
      Out << "\n";
    }
  }
}

static KernelProof proofOf(KernelAccesses &Kernel, raw_ostream &Out) {
  Options Chosen = Options::fromCommandLine();
  Solver Z3(Chosen.Solver);
  KernelProof Proof = prove(Kernel, Z3, Chosen.Device.Budget, false);
  if (!Z3.problem().empty())
    Out << "  " << Z3.problem() << "\n";
  return Proof;
}

static void printContract(KernelAccesses &Kernel, raw_ostream &Out) {
  KernelProof Proof = proofOf(Kernel, Out);
  for (auto [Site, A, J] : enumerate(Kernel.All, Proof.Judgements))
    Out << "  site " << Site << ": " << name(J.Result) << ": "
        << Kernel.describe(A) << (J.Reason.empty() ? "" : ": ") << J.Reason
        << "\n";
  for (const std::string &Requirement : Proof.Requirements)
    Out << "  needs " << Requirement << "\n";
  for (const ContractClause &C : Proof.Clauses) {
    Out << "  clause for " << (C.Sites.empty() ? "speed" : "site ");
    interleaveComma(C.Sites, Out);
    Out << ": " << C.Text << "\n";
  }
}

/// One line for each expression, after those that it uses.
static void printExprs(const ExprList &Exprs, KernelAccesses &Kernel,
                       raw_ostream &Out) {
  constexpr const char *Operations[] = {"",    "",     "add",    "mul",
                                        "div", "mod",  "min",    "max",
                                        "and", "pow2", "select", "wrap"};
  static_assert(std::size(Operations) == size_t(Op::Last) + 1);
  auto Spell = [&](ExprId Id) {
    const Expr &E = Exprs[Id];
    return E.Operation == Op::Constant ? toString(E.Value)
           : E.Operation == Op::Input
               ? describeInput(E.Source, Kernel.Params.fields(),
                               Kernel.Pointers.objects())
               : "e" + utostr(Id);
  };
  for (auto [Id, E] : enumerate(Exprs)) {
    Out << "  e" << Id << " = ";
    if (!numOperands(E.Operation))
      Out << Spell(Id);
    Out << Operations[size_t(E.Operation)];
    for (unsigned I = 0; I < numOperands(E.Operation); ++I)
      Out << (I ? ", " : " ") << Spell(E.Operands[I]);
    Out << "\n";
  }
}

static void printObligations(KernelAccesses &Kernel, raw_ostream &Out) {
  LaunchObligations Left = obligationsAtLaunch(Kernel, proofOf(Kernel, Out));
  printExprs(Left.Exprs, Kernel, Out);
  for (ExprId Id : Left.ForContract)
    Out << "  in place of the contract, never e" << Id << " >= 0\n";
  for (ExprId Id : Left.ForChecks)
    Out << "  in place of the checks, never e" << Id << " >= 0\n";
}

static void printModel(KernelAccesses &Accesses, raw_ostream &Out) {
  Kernel K;
  K.Objects = Accesses.Pointers.objects();
  K.Sites.resize(Accesses.All.size());
  addModel(Accesses, K, [](const Access &) { return true; });
  printExprs(K.Model, Accesses, Out);
  for (auto [A, S] : zip(Accesses.All, K.Sites)) {
    Out << "  " << Accesses.describe(A);
    if (const std::optional<SiteModel> &M = S.Model)
      Out << ", at e" << M->Offset << ", surely if e" << M->MustReach
          << " >= 0, only if e" << M->MayReach << " >= 0";
    Out << "\n";
  }
}

std::optional<PrinterPass> PrinterPass::named(StringRef Name) {
  auto *Print = StringSwitch<decltype(PrinterPass::Print)>(Name)
                    .Case("print<gpubounds-clean>", printCleanCopy)
                    .Case("print<gpubounds-accesses>", printAccesses)
                    .Case("print<gpubounds-inductions>", printInductions)
                    .Case("print<gpubounds-contract>", printContract)
                    .Case("print<gpubounds-obligations>", printObligations)
                    .Case("print<gpubounds-model>", printModel)
                    .Default(nullptr);
  return Print ? std::optional(PrinterPass{{}, Print}) : std::nullopt;
}

PreservedAnalyses PrinterPass::run(Module &M, ModuleAnalysisManager &MAM) {
  absorbNameAnnotations(M);
  SmallVector<Function *> Kernels;
  for (Function &F : M)
    if (isKernel(F) && !F.isDeclaration())
      Kernels.push_back(&F);
  if (Kernels.empty())
    errs() << M.getName() << " defines no ptx_kernel\n";
  Normalizer Copies(
      M, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager(),
      isWorthInlining, LargestKernel);
  for (Function *F : Kernels) {
    errs() << "kernel " << F->getName() << ":\n";
    KernelAccesses Kernel(Copies.cleanAndResolve(*F), /*IsRelocatable=*/true);
    Print(Kernel, errs());
  }
  return PreservedAnalyses::none();
}

} // namespace gpubounds
