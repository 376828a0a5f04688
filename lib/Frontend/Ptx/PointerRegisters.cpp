// PTX has one type for pointers and for numbers. Their uses tell them apart.
#include "Frontend/Ptx/ModuleLifter.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace gpubounds::ptx {
namespace {

using Writers = DenseMap<StringRef, SmallVector<const Statement *, 1>>;

Writers writersIn(const Function &F) {
  Writers All;
  for (const Statement &S : F.Body) {
    if (S.Operands.empty() || S.Operands[0].Kind == Operand::Address)
      continue;
    All[S.Operands[0].Text].push_back(&S);
    for (const Operand &Part : S.Operands[0].Parts)
      All[Part.Text].push_back(&S);
  }
  return All;
}

/// Null unless \p S takes an address in global memory, or a generic one.
const Operand *addressIn(const Statement &S) {
  if (S.Text == "cvta.to.global.u64" && S.Operands.size() == 2)
    return &S.Operands[1];
  bool IsCopy = S.name() == "cp" && (S.has("ca") || S.has("cg"));
  if (!IsCopy && (!is_contained({"ld", "st", "atom", "red"}, S.name()) ||
                  S.Text.contains(".shared") || S.Text.contains(".param") ||
                  S.has("local") || S.has("const")))
    return nullptr;
  for (const Operand &O : reverse(S.Operands))
    if (O.Kind == Operand::Address && O.Parts.size() == 1)
      return O.Parts.data();
  return nullptr;
}

/// Whether \p O is computed in a way that gives offsets, not addresses.
bool isOffset(const Operand &O, const Writers &All) {
  auto It = All.find(O.Text);
  return O.isNumber() ||
         (It != All.end() && all_of(It->second, [](const Statement *S) {
            return S->name() == "mul" || S->name() == "shl" ||
                   (S->name() == "cvt" && S->Text.ends_with("32"));
          }));
}

/// What must be a pointer if the result of \p S is one, or null.
const Operand *baseOf(const Statement &S, const Writers &All) {
  ArrayRef<Operand> In = ArrayRef(S.Operands).drop_front();
  if (S.name() == "mov" && In.size() == 1 && In[0].Kind == Operand::Word)
    return In.data();
  if (S.name() == "mad" && In.size() == 3)
    return &In[2];
  if (S.name() == "add" && In.size() == 2)
    return isOffset(In[1], All)   ? In.data()
           : isOffset(In[0], All) ? &In[1]
                                  : nullptr;
  return nullptr;
}

} // namespace

DenseSet<StringRef> pointerRegistersOf(const Function &F) {
  Writers All = writersIn(F);
  SetVector<StringRef> Found;
  for (const Statement &S : F.Body)
    if (const Operand *Address = addressIn(S))
      Found.insert(Address->Text);
  DenseSet<StringRef> Loaded;
  for (size_t Next = 0; Next < Found.size();) {
    StringRef Name = Found[Next++];
    SmallVector<StringRef> Bases;
    // A register may first hold an offset, and then the sum.
    if (!all_of(All.lookup(Name), [&](const Statement *S) {
          const Operand *Base = baseOf(*S, All);
          if (Base)
            Bases.push_back(Base->Text);
          return Base || S->name() == "ld";
        }))
      continue;
    Found.insert_range(Bases);
    Loaded.insert(Name);
  }
  return Loaded;
}

} // namespace gpubounds::ptx
