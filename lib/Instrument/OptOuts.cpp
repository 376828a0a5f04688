#include "Instrument/OptOuts.h"
#include "Support/PlainText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral ByAttribute = "it is marked GPUBOUNDS_UNCHECKED",
                        ByList = "it is in the ignore list";

static bool isMarked(const Function &F) {
  return F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation);
}

static Expected<std::unique_ptr<SpecialCaseList>> readList(StringRef Path) {
  // The last three are other sanitizers', with which a list may be shared.
  constexpr StringLiteral Kinds[] = {"src",    "fun",  "kernel",
                                     "global", "type", "mainfile"};
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  StringRef Text = (*File)->getBuffer();
  if (const char *Why = whyNotText(Text))
    return createStringError(Path + ":1: " + Why);
  // LLVM would let a misspelt kind, a space or a comment pass, and then match
  // nothing. It gets plain entries, each on the line where it stood.
  std::vector<std::string> Lines(1);
  if (StringRef Version = trimmed(Text.split('\n').first);
      Version.starts_with("#!"))
    Lines[0] = Version.split('\r').first;
  for (const ListEntry &Entry : listEntries(Text)) {
    Lines.resize(Entry.Line);
    StringRef Section = Entry.Text;
    if (Section.consume_front("[") && Section.consume_back("]"))
      Lines.back() = "[" + Section.trim().lower() + "]";
    else if (is_contained(Kinds, Entry.Kind) && !Entry.Pattern.empty())
      Lines.back() = Entry.Kind + ":" + Entry.Pattern;
    else
      return createStringError(
          Path + ":" + Twine(Entry.Line) +
          ": expected src:PATTERN, kernel:PATTERN or fun:PATTERN");
  }
  std::unique_ptr<MemoryBuffer> Plain =
      MemoryBuffer::getMemBufferCopy(join(Lines, "\n"));
  std::string Problem;
  if (std::unique_ptr<SpecialCaseList> List =
          SpecialCaseList::create(Plain.get(), Problem))
    return List;
  return createStringError(Path + ": " + Problem);
}

Expected<OptOuts> OptOuts::find(const Module &M, SourceMap &Sources,
                                StringRef ListPath) {
  OptOuts Found(Sources);
  if (!ListPath.empty())
    if (Error Failure = readList(ListPath).moveInto(Found.List))
      return Failure;
  for (const Function &F : M)
    if (const DISubprogram *Scope = F.getSubprogram(); Scope && isMarked(F))
      Found.Marked.emplace(Scope->getFile(), Scope->getLine(),
                           Scope->getName());
  return Found;
}

bool OptOuts::lists(StringRef Kind, StringRef Name) const {
  return List && List->inSection("gpubounds", Kind, Name);
}

/// With or without its template arguments.
bool OptOuts::listsName(StringRef Kind, StringRef Name) const {
  return lists(Kind, Name) || lists(Kind, Name.split('<').first);
}

StringRef OptOuts::reasonFor(const Function &Original) const {
  if (isMarked(Original))
    return ByAttribute;
  const DISubprogram *Scope = Original.getSubprogram();
  for (StringRef Kind : {"fun", "kernel"})
    if (List && (Kind == "fun" || isKernel(Original)) &&
        (lists(Kind, Original.getName()) ||
         lists(Kind, demangle(Original.getName())) ||
         (Scope && listsName(Kind, Scope->getName()))))
      return ByList;
  return "";
}

StringRef OptOuts::reasonFor(const Instruction &I) const {
  for (const DILocation *Frame = I.getDebugLoc(); Frame;
       Frame = Frame->getInlinedAt()) {
    const DISubprogram *Scope = Frame->getScope()->getSubprogram();
    if (Marked.count({Scope->getFile(), Scope->getLine(), Scope->getName()}))
      return ByAttribute;
    if (List && (listsName("fun", Scope->getName()) ||
                 lists("src", Sources.locate(*Frame).File)))
      return ByList;
  }
  return "";
}

bool OptOuts::isCauseFor(const Access &A) {
  return A.From.Unknown == ByAttribute || A.From.Unknown == ByList;
}

void OptOuts::apply(const Function &Original, KernelAccesses &Accesses) const {
  StringRef ForAll = reasonFor(Original);
  for (Access &A : Accesses.All)
    // The account of the device heap must stay whole, for other code's checks.
    if (A.Kind != AccessKind::Allocate && A.Kind != AccessKind::Free)
      if (StringRef Reason = ForAll.empty() ? reasonFor(*A.First) : ForAll;
          !Reason.empty())
        A.From.Unknown = Reason;
}

} // namespace gpubounds
