#include "Analysis/TensorMaps.h"
#include "Format/TensorMap.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral Prefix = "__gpubounds_map_";
constexpr std::pair<Reading, StringLiteral> Names[] = {
    {Reading::MapAddress, "address"},
    {Reading::MapMoved, "moved"},
    {Reading::MapShared, "shared"},
    {Reading::MapRead, "read"},
    {Reading::MapWritten, "written"}};

static Value *ask(IRBuilder<> &B, StringRef Name, Type *Result,
                  ArrayRef<Value *> Arguments) {
  CallInst *Call = B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          (Prefix + Name).str(),
          FunctionType::get(
              Result, map_to_vector(Arguments, std::mem_fn(&Value::getType)),
              false)),
      Arguments);
  Call->setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref));
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

Value *MapReader::read(Reading What) const {
  Type *Result = B.getInt64Ty();
  if (What == Reading::MapAddress)
    Result = B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL);
  return ask(
      B, find_if(Names, [&](auto Row) { return Row.first == What; })->second,
      Result, {Map, IsUsed});
}

std::pair<Value *, Value *> MapReader::reach(ArrayRef<Value *> Corner,
                                             bool IsWritten) const {
  SmallVector<Value *, 8> Arguments{Map, IsUsed, B.getInt1(IsWritten)};
  for (unsigned Axis = 0; Axis < abi::TensorMap::MostAxes; ++Axis)
    Arguments.push_back(Axis < Corner.size()
                            ? B.CreateSExtOrTrunc(Corner[Axis], B.getInt32Ty())
                            : B.getInt32(0));
  Value *Both =
      ask(B, "reach", FixedVectorType::get(B.getInt64Ty(), 2), Arguments);
  Value *Offset = B.CreateExtractElement(Both, uint64_t(0));
  return {Offset, B.CreateExtractElement(Both, 1)};
}

static StringRef calleeOf(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  return Call ? Call->getCalledOperand()->getName() : "";
}

bool readsMap(const Value &V) { return calleeOf(V).starts_with(Prefix); }

std::optional<Reading> readingOf(const Value &V) {
  if (StringRef Callee = calleeOf(V); Callee.consume_front(Prefix))
    for (auto [What, Name] : Names)
      if (Callee == Name)
        return What;
  return std::nullopt;
}

} // namespace gpubounds
