#include "Instrument/Dump.h"
#include "Support/Hash.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpubounds {

/// A template's symbol may be longer than a file's name can be.
static std::string fileNameOf(StringRef Symbol) {
  constexpr size_t Longest = 100;
  StringRef Start =
      Symbol.take_front(Longest).take_until([](char C) { return C == '/'; });
  return Start == Symbol ? Symbol.str()
                         : (Start + "-" + utohexstr(hash(Symbol))).str();
}

Error startDump(StringRef Prefix, const Function &Original,
                const Function &Clean, Solver &Z3) {
  std::string Stem = (Prefix + "." + fileNameOf(Original.getName())).str();
  Z3.dumpTo(Stem);
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Alone =
      CloneModule(*Clean.getParent(), Map, [&](const GlobalValue *Global) {
        return Global == &Clean || isa<GlobalVariable>(Global);
      });
  auto *Copy = cast<Function>(Map[&Clean]);
  Copy->takeName(Map[&Original]);
  cast<Function>(Map[&Original])->setName(Original.getName() + ".original");
  Copy->setLinkage(GlobalValue::ExternalLinkage);
  for (GlobalObject &Global : make_early_inc_range(Alone->global_objects()))
    if (&Global != Copy && Global.use_empty())
      Global.eraseFromParent();
  return writeToOutput(Stem + ".ll", [&](raw_ostream &File) {
    File << *Alone;
    return Error::success();
  });
}

} // namespace gpubounds
