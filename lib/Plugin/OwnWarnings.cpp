#include "Plugin/OwnWarnings.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LLVMContext.h"

using namespace llvm;

namespace gpubounds {
namespace {

class Filter : public DiagnosticHandler {
public:
  explicit Filter(std::unique_ptr<DiagnosticHandler> Inner)
      : Inner(std::move(Inner)) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    const auto *Missed = dyn_cast<DiagnosticInfoOptimizationFailure>(&Info);
    return (Missed &&
            Missed->getFunction().getName().starts_with("__gpubounds_")) ||
           Inner->handleDiagnostics(Info);
  }
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Inner->isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Inner->isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Inner->isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override {
    return Inner->isAnyRemarkEnabled();
  }

private:
  std::unique_ptr<DiagnosticHandler> Inner;
};

} // namespace

void dropOwnWarnings(LLVMContext &Context) {
  Context.setDiagnosticHandler(
      std::make_unique<Filter>(Context.getDiagnosticHandler()));
}

} // namespace gpubounds
