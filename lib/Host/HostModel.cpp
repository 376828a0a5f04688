#include "Host/HostModel.h"
#include "Normalize/Slots.h"
#include "Prover/Symbolic/ExactEncoder.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gpubounds {

// A launch marker takes the stub, the grid, the block, the bytes of shared
// memory and then the kernel's fields.
constexpr unsigned MarkerGrid = 1, MarkerBlock = 4, MarkerShared = 7,
                   MarkerFields = 8;

HostModel::HostModel(Module &M, const KernelsByStub &Kernels)
    : Kernels(Kernels) {
  IRBuilder<> B(M.getContext());
  AllocationMarker =
      Function::Create(FunctionType::get(B.getPtrTy(), B.getInt64Ty(), false),
                       GlobalValue::ExternalLinkage, "gpubounds.allocation", M);
  LaunchMarker =
      Function::Create(FunctionType::get(B.getVoidTy(), true),
                       GlobalValue::ExternalLinkage, "gpubounds.launch", M);
  AllocationMarker->setDoesNotThrow();
  LaunchMarker->setDoesNotThrow();
}

HostModel::~HostModel() {
  AllocationMarker->eraseFromParent();
  LaunchMarker->eraseFromParent();
}

static StringRef externalName(const Function *F) {
  StringRef Name = F && F->isDeclaration() ? F->getName() : "";
  Name.consume_back("_ptsz");
  return Name;
}

bool HostModel::isAllocator(const Function &F) {
  return is_contained({"cudaMalloc", "cudaMallocManaged", "cudaMallocAsync",
                       "cudaMallocHost", "cudaHostAlloc"},
                      externalName(&F)) &&
         F.arg_size() >= 2 && F.getArg(1)->getType()->isIntegerTy(64);
}

/// Takes \p Call to succeed.
static void removeCall(CallBase &Call) {
  CallBase *Plain =
      isa<InvokeInst>(Call) ? changeToCall(cast<InvokeInst>(&Call)) : &Call;
  Plain->replaceAllUsesWith(Constant::getNullValue(Plain->getType()));
  Plain->eraseFromParent();
}

void HostModel::markAllocation(CallBase &Call) {
  IRBuilder<> B(&Call);
  B.CreateStore(B.CreateCall(AllocationMarker, Call.getArgOperand(1)),
                Call.getArgOperand(0));
  removeCall(Call);
}

/// Whether dim3 arguments are passed as on x86-64: x and y packed, then z.
static bool hasPackedDims(const CallBase &Call, unsigned First) {
  return Call.arg_size() >= First + 6 &&
         Call.getArgOperand(First)->getType()->isIntegerTy(64) &&
         Call.getArgOperand(First + 1)->getType()->isIntegerTy(32);
}

bool HostModel::markLaunch(CallBase &Call) {
  const Kernel *K = Kernels.lookup(dyn_cast<Function>(Call.getArgOperand(0)));
  if (!K || !hasPackedDims(Call, 1))
    return false;
  IRBuilder<> B(&Call);
  // The user wrote no line of a stub.
  if (DILocation *At = Call.getDebugLoc();
      At && Call.getFunction()->getName().contains("__device_stub__"))
    B.SetCurrentDebugLocation(DILocation::get(
        B.getContext(), 0, 0, At->getScope(), At->getInlinedAt()));
  // SROA passes over the counted alloca that clang makes for the arguments.
  if (auto *List = dyn_cast<AllocaInst>(Call.getArgOperand(5));
      List && List->isStaticAlloca()) {
    auto *Count = cast<ConstantInt>(List->getArraySize());
    List->setAllocatedType(
        ArrayType::get(List->getAllocatedType(), Count->getZExtValue()));
    List->setOperand(0, B.getInt32(1));
  }
  SmallVector<Value *> Values{Call.getArgOperand(0)};
  for (unsigned Dim : {1, 3}) {
    Value *Pair = Call.getArgOperand(Dim);
    Values.push_back(B.CreateTrunc(Pair, B.getInt32Ty()));
    Values.push_back(B.CreateTrunc(B.CreateLShr(Pair, 32), B.getInt32Ty()));
    Values.push_back(Call.getArgOperand(Dim + 1));
  }
  Values.push_back(Call.getArgOperand(6));
  for (const Field &F : K->Fields) {
    Value *Param = B.CreateLoad(
        B.getPtrTy(),
        B.CreateConstGEP1_32(B.getPtrTy(), Call.getArgOperand(5), F.Param));
    Values.push_back(B.CreateAlignedLoad(
        F.IsPointer ? cast<Type>(B.getPtrTy()) : B.getIntNTy(8 * F.Bytes),
        B.CreateConstGEP1_32(B.getInt8Ty(), Param, F.Offset), Align(1)));
  }
  B.CreateCall(LaunchMarker, Values);
  removeCall(Call);
  return true;
}

/// scanf and >> keep no pointer, so a size that they read is one unknown value
/// from then on, not a new one at each use.
static bool markInput(CallBase &Call) {
  bool Changed = false;
  for (Use &Argument : Call.args()) {
    auto *Variable = dyn_cast<AllocaInst>(Argument);
    if (!Variable || !Variable->getAllocatedType()->isIntegerTy())
      continue;
    IRBuilder<> B(&Call);
    B.CreateStore(B.CreateFreeze(UndefValue::get(Variable->getAllocatedType())),
                  Variable);
    Argument = Constant::getNullValue(Variable->getType());
    Changed = true;
  }
  return Changed;
}

/// Hands what <<<>>> pushes to the inlined stubs, which pop it.
static bool connectConfigurations(ArrayRef<CallBase *> Pushes,
                                  ArrayRef<CallBase *> Pops) {
  if (Pushes.empty() || Pops.empty())
    return false;
  DominatorTree Dominators(*Pops[0]->getFunction());
  SmallVector<CallBase *> Connected;
  for (CallBase *Pop : Pops) {
    CallBase *Nearest = nullptr;
    for (CallBase *Push : Pushes)
      if (Dominators.dominates(Push, Pop) &&
          (!Nearest || Dominators.dominates(Nearest, Push)))
        Nearest = Push;
    if (!Nearest || !hasPackedDims(*Nearest, 0))
      continue;
    IRBuilder<> B(Pop);
    for (unsigned Dim : {0, 1}) {
      B.CreateStore(Nearest->getArgOperand(2 * Dim), Pop->getArgOperand(Dim));
      B.CreateStore(
          Nearest->getArgOperand(2 * Dim + 1),
          B.CreateConstGEP1_32(B.getInt8Ty(), Pop->getArgOperand(Dim), 8));
    }
    B.CreateStore(Nearest->getArgOperand(4), Pop->getArgOperand(2));
    B.CreateStore(Nearest->getArgOperand(5), Pop->getArgOperand(3));
    Connected.push_back(Pop);
  }
  for (CallBase *Pop : Connected)
    removeCall(*Pop);
  return !Connected.empty();
}

bool HostModel::insertMarkers(Function &Copy) {
  SmallVector<CallBase *> Calls, Pushes, Pops;
  for (Instruction &I : instructions(Copy))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
      Calls.push_back(Call);
  bool Changed = false;
  for (CallBase *Call : Calls) {
    StringRef Name = externalName(Call->getCalledFunction());
    if (isAllocator(*Call->getCalledFunction())) {
      markAllocation(*Call);
      Changed = true;
    } else if (Name == "cudaLaunchKernel" ||
               Name == "cudaLaunchCooperativeKernel") {
      Changed |= markLaunch(*Call);
    } else if (Name.ends_with("scanf") || Name.starts_with("_ZNSirsER")) {
      Changed |= markInput(*Call);
    } else if (Name == "__cudaPushCallConfiguration") {
      Pushes.push_back(Call);
    } else if (Name == "__cudaPopCallConfiguration") {
      Pops.push_back(Call);
    }
  }
  return connectConfigurations(Pushes, Pops) || Changed;
}

namespace {

/// Whatever it does not model is a symbol: an input of the program.
class HostEncoder : public ExactEncoder {
public:
  HostEncoder(Function &Clean, Logic &L, const Function &AllocationMarker)
      : ExactEncoder(Clean, L), AllocationMarker(AllocationMarker) {}

  const CallBase *asAllocation(const Value *V) const {
    const auto *Call = dyn_cast<CallBase>(V);
    return Call && Call->getCalledFunction() == &AllocationMarker ? Call
                                                                  : nullptr;
  }

private:
  std::optional<Number> input(Value *V) override {
    if (asAllocation(V))
      return exact(L.constant(
          Addresses.try_emplace(V, Addresses.size() + 1).first->second *
          pow2(44)));
    if (auto *Call = dyn_cast<CallBase>(V);
        Call && externalName(Call->getCalledFunction()) ==
                    "__cudaPushCallConfiguration")
      return exact(L.constant(0));
    return std::nullopt;
  }

  Number unknown(unsigned) override {
    return exact(L.input({InputKind::Symbol, NumSymbols++}));
  }

  bool falls(const Instruction &) const override { return true; }

  const Function &AllocationMarker;
  DenseMap<Value *, unsigned> Addresses;
  uint32_t NumSymbols = 0;
};

} // namespace

std::vector<ModelledLaunch> HostModel::launchesIn(Function &Clean,
                                                  Logic &L) const {
  SmallVector<CallBase *> Markers;
  for (Instruction &I : instructions(Clean))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getCalledFunction() == LaunchMarker)
      Markers.push_back(Call);
  std::vector<ModelledLaunch> Result;
  if (Markers.empty())
    return Result;
  Logic Raw;
  HostEncoder Host(Clean, Raw, *AllocationMarker);
  Host.run(Clean);

  for (CallBase *Call : Markers) {
    const Kernel &K = *Kernels.lookup(cast<Function>(Call->getArgOperand(0)));
    ModelledLaunch Launch{&K, Call};
    LaunchFamily &Family = Launch.Family;
    // A host loop's counter is one more symbol, apart from the kernel's.
    Rewriter Import(
        L, Raw.all(),
        [&](Input In) {
          return L.input({InputKind::Symbol,
                          2 * In.Index + (In.Kind == InputKind::Counter)});
        },
        /*AssumeNoWrap=*/true);
    Family.Premise = Import(Host.reaches(*Call).Must);
    auto Read = [&](Value *V, bool IsSigned) {
      ExactEncoder::Number N = Host.read(V, IsSigned, Call->getParent());
      Family.Premise = L.both(Family.Premise, Import(N.IsExact));
      return Import(N.Value);
    };
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Family.Grid[Axis] = Read(Call->getArgOperand(MarkerGrid + Axis), false);
      Family.Block[Axis] = Read(Call->getArgOperand(MarkerBlock + Axis), false);
    }
    Family.SharedBytes = Read(Call->getArgOperand(MarkerShared), false);
    for (auto [Index, F] : enumerate(K.Fields))
      Family.Fields.push_back(
          Read(Call->getArgOperand(MarkerFields + Index), F.IsSigned));

    for (auto [Index, O] : enumerate(K.Objects)) {
      if (O.Kind != ObjectKind::Buffer)
        continue;
      Value *Base = Call->getArgOperand(MarkerFields + O.Field);
      while (isa<GetElementPtrInst>(Base) && !hasAddressInIndex(Base))
        Base = cast<User>(Base)->getOperand(0);
      const CallBase *Allocation = Host.asAllocation(Base);
      if (!Allocation)
        continue;
      ExprId Bytes = Read(Allocation->getArgOperand(0), false);
      ExprId Before = L.sub(Family.Fields[O.Field], Read(Base, false));
      // No GPU has more, and the allocation is taken to succeed.
      Family.Premise =
          L.both(Family.Premise, L.atMost(Bytes, L.constant(pow2(42))));
      Family.Buffers[Index] = {Before, L.sub(Bytes, Before)};
      Launch.Allocations[Index] = Allocation;
    }
    Family.Premise =
        L.all({Family.Premise, Import.noWrap(), Family.isValid(L, 1024)});
    Result.push_back(std::move(Launch));
  }
  return Result;
}

} // namespace gpubounds
