// PTX has one type for pointers and for numbers. Their uses tell them apart.
#include "Frontend/Ptx/ModuleLifter.h"

#include "llvm/ADT/SetVector.h"

#include <map>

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

bool isAligningMask(const Operand &O) {
  return int64_t(O.integer().value_or(0)) < 0;
}

/// The registers that are computed in ways that give offsets, not addresses.
class Offsets {
public:
  /// It first takes each for one, so that a counter stays one.
  Offsets(const Function &F, const Writers &All)
      : Names(from_range, make_first_range(All)) {
    DenseMap<StringRef, SmallVector<const Statement *, 2>> Readers;
    SmallVector<const Statement *> Work;
    for (const Statement &S : F.Body)
      if (!S.Operands.empty() && S.Operands[0].Kind != Operand::Address) {
        Work.push_back(&S);
        for (const Operand &O : drop_begin(S.Operands))
          Readers[O.Text].push_back(&S);
      }
    while (!Work.empty())
      if (const Statement &S = *Work.pop_back_val(); !givesOffset(S))
        for (const Operand &O : concat<const Operand>(ArrayRef(S.Operands[0]),
                                                      S.Operands[0].Parts))
          if (Names.erase(O.Text))
            append_range(Work, Readers.lookup(O.Text));
  }

  bool has(const Operand &O) const {
    return O.isNumber() || (O.Kind == Operand::Word && Names.contains(O.Text));
  }

private:
  bool givesOffset(const Statement &S) const {
    ArrayRef<Operand> In = ArrayRef(S.Operands).drop_front();
    auto Has = [&](const Operand &O) { return has(O); };
    // That may be the top half of an address.
    if (S.name() == "shl" && In.size() == 2 && In[1].integer() >= 32)
      return false;
    if (is_contained({"mul", "shl", "shr", "div", "rem", "bfe", "setp"},
                     S.name()) ||
        (!S.Text.ends_with("64") && S.name() != "mad"))
      return true;
    if (S.name() == "mad")
      return !In.empty() && has(In.back());
    if (S.name() == "and" && In.size() == 2 && In[1].isNumber() &&
        !isAligningMask(In[1]))
      return true;
    return is_contained({"mov", "cvt", "add", "sub", "neg", "not", "abs", "and",
                         "or", "xor", "min", "max", "selp"},
                        S.name()) &&
           all_of(In, Has);
  }

  DenseSet<StringRef> Names;
};

/// Adds what must be pointers if the result of \p S is one. False if that
/// cannot be told.
bool addBasesOf(const Statement &S, const Offsets &Plain,
                SmallVectorImpl<StringRef> &Bases) {
  ArrayRef<Operand> In = ArrayRef(S.Operands).drop_front();
  bool IsSum = is_contained({"add", "or"}, S.name()) && In.size() == 2;
  if ((S.name() == "mov" && In.size() == 1 && In[0].Kind == Operand::Word) ||
      (In.size() == 2 &&
       (S.name() == "and" ? isAligningMask(In[1])
                          : (IsSum || S.name() == "sub") && Plain.has(In[1]))))
    Bases.push_back(In[0].Text);
  else if (S.name() == "selp" && In.size() == 3)
    Bases.append({In[0].Text, In[1].Text});
  else if (S.name() == "mad" && In.size() == 3)
    Bases.push_back(In[2].Text);
  else if (IsSum && Plain.has(In[0]))
    Bases.push_back(In[1].Text);
  else
    return S.name() == "ld" || S.name() == "cvta";
  return true;
}

} // namespace

DenseSet<StringRef> pointerRegistersOf(const Function &F) {
  Writers All = writersIn(F);
  Offsets Plain(F, All);
  SetVector<StringRef> Found;
  // What a pointer is taken from is another, and the result their distance.
  DenseMap<StringRef, SmallVector<StringRef, 1>> TakenFrom;
  for (const Statement &S : F.Body)
    if (const Operand *Address = addressIn(S))
      Found.insert(Address->Text);
    else if (S.name() == "sub" && S.Operands.size() == 3)
      TakenFrom[S.Operands[2].Text].push_back(S.Operands[1].Text);
  DenseSet<StringRef> Loaded;
  for (size_t Next = 0; Next < Found.size();) {
    StringRef Name = Found[Next++];
    Found.insert_range(TakenFrom.lookup(Name));
    SmallVector<StringRef> Bases;
    // A register may first hold an offset, and then the sum.
    if (!all_of(All.lookup(Name), [&](const Statement *S) {
          return addBasesOf(*S, Plain, Bases);
        }))
      continue;
    Found.insert_range(Bases);
    Loaded.insert(Name);
  }
  return Loaded;
}

DenseSet<StringRef> addressRegistersOf(const Function &F) {
  Writers All = writersIn(F);
  SetVector<StringRef> Found;
  for (const Statement &S : F.Body)
    if (const Operand *Address = addressIn(S))
      Found.insert(Address->Text);
  for (size_t Next = 0; Next < Found.size();)
    for (const Statement *S : All.lookup(Found[Next++]))
      if (S->name() == "mov" || S->name() == "selp")
        for (const Operand &O : drop_begin(S->Operands))
          Found.insert(O.Text);
  return {from_range, Found};
}

/// The parameter from which all addresses in \p Stores come, or nothing. If
/// they are not \p AreAll of the kernel's, shared memory may hold others.
static StringRef onlyPointerIn(ArrayRef<const Statement *> Stores, bool AreAll,
                               const Function &Kernel, const Writers &All) {
  SetVector<StringRef> Sources;
  auto Follow = [&](ArrayRef<Operand> Inputs) {
    for (const Operand &O : Inputs)
      for (const Operand &Word : O.words())
        if (!Word.isNumber())
          Sources.insert(Word.Text);
  };
  for (const Statement *S : Stores)
    Follow(S->Operands.back());
  StringRef Only;
  for (size_t Next = 0; Next < Sources.size();)
    for (const Statement *S : All.lookup(Sources[Next++])) {
      ArrayRef<Operand> In = ArrayRef(S->Operands).drop_front();
      if (S->name() == "mad")
        Follow(In.take_back());
      else if (is_contained({"mov", "add", "sub", "selp", "cvt", "cvta", "and",
                             "or", "xor", "shfl", "prmt", "min", "max"},
                            S->name()))
        Follow(In);
      if (!AreAll && S->Text.contains(".shared"))
        return "";
      if (!is_contained({"ld", "atom"}, S->name()) ||
          !S->Text.ends_with("64") || S->Text.contains(".shared"))
        continue;
      auto Param = find_if(Kernel.Params, [&](const Declaration &D) {
        return D.IsPointer && !In.empty() && In[0].Parts.size() == 1 &&
               In[0].Parts[0].Text == D.Name;
      });
      if (Param == Kernel.Params.end() ||
          (!Only.empty() && Only != Param->Name))
        return "";
      Only = Param->Name;
    }
  return Only;
}

DenseMap<const Statement *, StringRef> stagedPointersOf(const Function &Kernel,
                                                        const Listing &Whole) {
  using Place = std::array<unsigned, 3>;
  SmallVector<const Statement *> Stores;
  std::map<Place, SmallVector<const Statement *>> StoresAt;
  SmallVector<std::pair<const Statement *, std::optional<Place>>> Loads;
  // An exchange is a run of stores and then of loads, all from one place in the
  // source. This is the latest's.
  std::optional<Place> Exchange;
  bool IsStoring = false;
  for (const Statement &S : Kernel.Body) {
    if (S.name() == "cp")
      return DenseMap<const Statement *, StringRef>();
    if (S.Kind == Statement::Label)
      Exchange.reset();
    if (!S.Text.contains(".shared") || S.Operands.empty())
      continue;
    const auto &From = Whole.Positions[S.From];
    Place Own{From.File, From.Line, From.Column};
    bool IsStore =
        S.name() != "ld" && S.Operands.back().Kind != Operand::Address;
    if (IsStore && !IsStoring && From.Line)
      Exchange = Own;
    else if (Exchange != Own)
      Exchange.reset();
    IsStoring = IsStore;
    if (IsStore)
      Stores.push_back(&S), StoresAt[Own].push_back(&S);
    else if (S.Text.ends_with("64"))
      Loads.emplace_back(&S, Exchange);
  }
  Writers All = writersIn(Kernel);
  StringRef ForAll = onlyPointerIn(Stores, /*AreAll=*/true, Kernel, All);
  std::map<Place, StringRef> ByPlace;
  DenseMap<const Statement *, StringRef> Result;
  for (auto [Load, At] : Loads) {
    if (ForAll.empty() && At && !ByPlace.count(*At))
      ByPlace[*At] =
          onlyPointerIn(StoresAt[*At], /*AreAll=*/false, Kernel, All);
    Result[Load] = ForAll.empty() && At ? ByPlace[*At] : ForAll;
  }
  return Result;
}

} // namespace gpubounds::ptx
