#include "Host/StandIns.h"
#include "Host/ModuleRecord.h"
#include "Host/Shim.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {
namespace {

class StandIns {
public:
  StandIns(Module &M, const Module &Shim, StringRef Prefix,
           StringRef Companions)
      : M(M), Shim(Shim), Prefix(Prefix), Companions(Companions),
        B(M.getContext()) {}

  /// False if \p Symbol needs none.
  bool add(StringRef Symbol);

private:
  /// Starts a stand-in for \p Symbol, with a call of \p Target.
  CallInst *forward(StringRef Symbol, StringRef Target, FunctionType *Type,
                    AttributeList Attributes = {});
  CallInst *callShim(StringRef Name, ArrayRef<Value *> Arguments);
  FunctionType *ofWords(Type *Result, unsigned Count) {
    return FunctionType::get(Result, SmallVector<Type *>(Count, B.getPtrTy()),
                             false);
  }

  Module &M;
  const Module &Shim;
  StringRef Prefix, Companions;
  IRBuilder<> B;
};

CallInst *StandIns::forward(StringRef Symbol, StringRef Target,
                            FunctionType *Type, AttributeList Attributes) {
  // Two objects with the same content have the same prefix.
  Function *New =
      Function::Create(Type, GlobalValue::WeakAnyLinkage, Prefix + Symbol, M);
  New->setVisibility(GlobalValue::HiddenVisibility);
  New->setAttributes(Attributes);
  New->setUWTableKind(UWTableKind::Default);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", New));
  CallInst *Call =
      B.CreateCall(M.getOrInsertFunction(Target, Type, Attributes),
                   SmallVector<Value *>(make_pointer_range(New->args())));
  Call->setAttributes(Attributes);
  return Call;
}

CallInst *StandIns::callShim(StringRef Name, ArrayRef<Value *> Arguments) {
  return B.CreateCall(
      M.getOrInsertFunction(Name, Shim.getFunction(Name)->getFunctionType()),
      Arguments);
}

bool StandIns::add(StringRef Symbol) {
  // Those that have no row, but from which a program may learn of a fault.
  constexpr std::pair<StringLiteral, unsigned> Messengers[] = {
      {"cudaGetLastError", 0},     {"cudaPeekAtLastError", 0},
      {"cudaEventSynchronize", 1}, {"cudaEventQuery", 1},
      {"cudaStreamQuery", 1},      {"cudaStreamQuery_ptsz", 1},
      {"cuEventSynchronize", 1},   {"cuStreamSynchronize", 1}};
  const auto *Messenger = find_if(
      Messengers, [&](const auto &Known) { return Known.first == Symbol; });
  StringRef Stem = Symbol.ltrim('_').split('_').first, Region = Symbol;

  if (Symbol == "__cudaRegisterFunction") {
    CallInst *Call = forward(Symbol, Symbol, ofWords(B.getVoidTy(), 10));
    callShim(AddStubName, {Call->getArgOperand(0), Call->getArgOperand(1),
                           Call->getArgOperand(3),
                           B.CreateGlobalString(Companions, "", 0, &M),
                           B.getInt64(Companions.size())});
    B.CreateRetVoid();
    return true;
  }
  bool IsOfHeader = Region.consume_front("gpubounds_run_");
  const Function *Wrapper = Shim.getFunction(("__gpubounds_" + Region).str());
  if (!IsOfHeader && !Stem.starts_with("cu") && !Stem.starts_with("nccl"))
    return false;
  if (!Wrapper && Messenger == std::end(Messengers))
    return false;
  CallInst *Call =
      Wrapper
          ? forward(Symbol, Wrapper->getName(), Wrapper->getFunctionType(),
                    Wrapper->getAttributes().removeFnAttributes(M.getContext()))
          : forward(Symbol, Symbol, ofWords(B.getInt32Ty(), Messenger->second));
  if (IsOfHeader) {
    B.CreateRetVoid();
  } else {
    callShim("__gpubounds_after_call", {Call, B.CreateGlobalString(Stem)});
    B.CreateRet(Call);
  }
  return true;
}

} // namespace

Expected<std::vector<std::string>>
addStandIns(Module &M, ArrayRef<StringRef> Used, StringRef Prefix,
            StringRef Companions, StringRef RuntimePath) {
  Expected<std::unique_ptr<Module>> Shim = shimDeclarations(M.getContext());
  if (!Shim)
    return Shim.takeError();
  StandIns All(M, **Shim, Prefix, Companions);
  std::vector<std::string> Replaced;
  for (StringRef Symbol : Used)
    if (All.add(Symbol))
      Replaced.push_back(Symbol.str());
  registerModule(M, {}, "", RuntimePath);
  if (Error Failure = linkShim(M))
    return Failure;
  return Replaced;
}

} // namespace gpubounds
