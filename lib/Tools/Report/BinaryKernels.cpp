#include "Tools/Report/BinaryKernels.h"
#include "Format/Descriptor.h"
#include "Format/FatBinary.h"
#include "Frontend/Ptx/Cubin.h"
#include "Ptx/Lexer.h"

using namespace llvm;

namespace gpubounds {

static std::vector<std::string> kernelsIn(const CodePart &Part) {
  std::string Plain = expand(Part);
  std::vector<std::string> Symbols;
  if (Part.IsCubin)
    return expectedToStdOptional(ptx::kernelsInCubin(Plain)).value_or(Symbols);
  for (ptx::Lexer Words(Plain); !Words.peek().empty();)
    if (Words.take() == ".entry")
      Symbols.emplace_back(Words.peek());
  return Symbols;
}

std::set<std::string> kernelsInBinary(StringRef Bytes) {
  std::set<std::string> All;
  for (const std::vector<CodePart> &Parts : fatBinariesIn(Bytes))
    for (const CodePart &Part : Parts)
      for (const std::string &Symbol : kernelsIn(Part))
        if (!isAddedKernel(Symbol))
          All.insert(Symbol);
  return All;
}

} // namespace gpubounds
