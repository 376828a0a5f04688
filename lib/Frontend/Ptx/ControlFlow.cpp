// Lifts a function's body: its labels, branches and calls.
#include "Frontend/Ptx/Instructions.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace gpubounds::ptx {
namespace {

class BodyLifter {
public:
  BodyLifter(const Function &From, llvm::Function &To, ModuleLifter &Shared)
      : F(From, To, Shared), B(F.B), Verbatim(F) {}
  void run();

private:
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "", &F.To);
  }
  BasicBlock *blockOf(const Operand &Label);
  void branch(const Statement &S);
  void branchByIndex(const Statement &S);
  void call(const Statement &S);
  void leave(const Statement &S);
  void lift(const Statement &S, UsedBytes Used);
  void keepLoopsRolled();

  Frame F;
  IRBuilder<> &B;
  PassThrough Verbatim;
  DenseMap<const Statement *, BasicBlock *> Blocks;
  SmallVector<BasicBlock *> Rolled;
};

BasicBlock *BodyLifter::blockOf(const Operand &Label) {
  if (BasicBlock *Block = Blocks.lookup(F.label(Label)))
    return Block;
  F.refuse();
  return B.GetInsertBlock();
}

void BodyLifter::branch(const Statement &S) {
  if (S.Operands.size() != 1)
    return F.refuse();
  BasicBlock *Next = newBlock(), *Target = blockOf(S.Operands[0]);
  if (Value *Guard = F.guard())
    B.CreateCondBr(Guard, Target, Next);
  else
    B.CreateBr(Target);
  B.SetInsertPoint(Next);
}

/// An index past the list is undefined.
void BodyLifter::branchByIndex(const Statement &S) {
  const Statement *List =
      S.Operands.size() == 2 ? F.label(S.Operands[1]) : nullptr;
  Value *Index = List ? F.read(S.Operands[0], 32) : nullptr;
  if (!Index || List->Operands.empty())
    return F.refuse();
  SwitchInst *Switch = B.CreateSwitch(Index, blockOf(List->Operands.back()));
  for (auto [Number, Label] : enumerate(drop_end(List->Operands)))
    Switch->addCase(B.getInt32(Number), blockOf(Label));
  B.SetInsertPoint(newBlock());
}

/// call (result), name, (arguments)
void BodyLifter::call(const Statement &S) {
  ArrayRef<Operand> Rest = S.Operands, Results, Arguments;
  if (!Rest.empty() && Rest[0].Kind == Operand::List)
    Results = Rest.consume_front().Parts;
  if (Rest.size() == 2)
    Arguments = Rest.consume_back().Parts;
  const Function *Callee =
      Rest.size() == 1 ? F.Shared.Whole.function(Rest[0].Text) : nullptr;
  if (!Callee)
    return F.Shared.refuse("it calls a function through a pointer");
  SmallVector<Value *> Places;
  for (const Operand &O : concat<const Operand>(Arguments, Results))
    Places.push_back(F.pointerTo(O.Text));
  if (Callee->IsKernel || Results.size() != Callee->Results.size() ||
      Arguments.size() != Callee->Params.size() || Results.size() > 1 ||
      !all_of(Places, IsaAndPresentPred<AllocaInst>))
    return F.refuse();
  llvm::Function &Target = F.Shared.declare(*Callee);
  SmallVector<Value *> Given(ArrayRef(Places).take_front(Target.arg_size()));
  for (auto [V, D, Param] : zip(Given, Callee->Params, Target.args()))
    if (!D.IsArray)
      V = B.CreateIntToPtr(B.CreateLoad(B.getIntNTy(std::max(D.Bits, 8u)), V),
                           Param.getType());
  Value *Result = B.CreateCall(&Target, Given);
  if (!Result->getType()->isVoidTy())
    B.CreateStore(Result->getType()->isPointerTy() ? F.addressOf(Result)
                                                   : Result,
                  Places.back());
}

void BodyLifter::leave(const Statement &S) {
  if (S.name() == "ret" || (S.name() == "exit" && F.From.IsKernel)) {
    B.CreateRetVoid();
  } else {
    B.CreateIntrinsic(S.name() == "exit" ? Intrinsic::ID(Intrinsic::nvvm_exit)
                                         : Intrinsic::ID(Intrinsic::trap),
                      {});
    B.CreateUnreachable();
  }
  B.SetInsertPoint(newBlock());
}

void BodyLifter::lift(const Statement &S, UsedBytes Used) {
  bool Leaves = is_contained({"ret", "exit", "trap"}, S.name());
  if (S.name() == "bra")
    return branch(S);
  if (!Leaves && S.name() != "brx" && S.name() != "call" &&
      !isPlainAccess(S, F, Used)) {
    if (!liftInteger(S, F) && !liftShuffle(S, F))
      Verbatim.add(S);
    return;
  }
  BasicBlock *After = nullptr;
  if (Value *Guard = F.guard()) {
    BasicBlock *Then = newBlock();
    B.CreateCondBr(Guard, Then, After = newBlock());
    B.SetInsertPoint(Then);
  }
  if (Leaves)
    leave(S);
  else if (S.name() == "brx")
    branchByIndex(S);
  else if (S.name() == "call")
    call(S);
  else
    liftPlainAccess(S, F, Used);
  if (After)
    B.CreateBr(After), B.SetInsertPoint(After);
}

/// The back end writes the pragma again, for ptxas.
void BodyLifter::keepLoopsRolled() {
  LLVMContext &Context = B.getContext();
  for (BasicBlock *Header : Rolled) {
    MDNode *Loop = MDNode::getDistinct(
        Context,
        {nullptr,
         MDNode::get(Context,
                     MDString::get(Context, "llvm.loop.unroll.disable"))});
    Loop->replaceOperandWith(0, Loop);
    for (BasicBlock *From : predecessors(Header))
      From->getTerminator()->setMetadata(LLVMContext::MD_loop, Loop);
  }
}

void BodyLifter::run() {
  for (const Statement &S : F.From.Body) {
    if (S.Kind == Statement::Label || S.Kind == Statement::BranchTargets)
      F.addLabel(S);
    if (S.Kind == Statement::Label)
      Blocks[&S] = newBlock();
  }
  UsedBytes Used;
  for (const Statement &S : F.From.Body) {
    if (F.Shared.hasRefused())
      return;
    F.enter(S);
    if (S.Kind == Statement::Instruction) {
      lift(S, S.name() == "ld" ? Used : std::nullopt);
      Used.reset();
    } else if (S.Kind == Statement::Declare) {
      F.declare(S.Declared);
    } else if (S.Kind == Statement::Label) {
      BasicBlock *Block = Blocks[&S];
      Block->moveAfter(B.GetInsertBlock());
      B.CreateBr(Block), B.SetInsertPoint(Block);
    } else if (S.Kind == Statement::Pragma && S.Text == "nounroll") {
      Rolled.push_back(B.GetInsertBlock());
    } else if (StringRef Mask = S.Text; S.Kind == Statement::Pragma &&
                                        Mask.consume_front("used_bytes_mask")) {
      if (Mask.trim().getAsInteger(0, Used.emplace()))
        F.refuse();
    }
  }
  B.CreateRetVoid();
  if (F.Shared.hasRefused())
    return;
  Verbatim.finish();
  keepLoopsRolled();
  F.finish();
}

} // namespace

void liftBody(const Function &From, llvm::Function &To, ModuleLifter &Shared) {
  BodyLifter(From, To, Shared).run();
}

} // namespace gpubounds::ptx
