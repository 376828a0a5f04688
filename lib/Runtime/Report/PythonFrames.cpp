#include "Runtime/Report/PythonFrames.h"
#include "Support/Arithmetic.h"
#include "Support/Symbols.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>

namespace gpubounds {

template <class T = const char *> static T at(const char *Base, size_t Offset) {
  T Value;
  std::memcpy(static_cast<void *>(&Value), Base + Offset, sizeof(T));
  return Value;
}

/// As PyMemberDef, which is in the stable ABI.
struct PythonMember {
  const char *Name;
  int Type;
  size_t Offset;
  int Flags;
  const char *Doc;
};

static size_t offsetOf(std::string_view Name, const PythonMember *Member) {
  while (Member && Member->Name && Member->Name != Name)
    ++Member;
  return Member && Member->Name ? Member->Offset : 0;
}

void PythonFrames::findInterpreter() {
  static constexpr Layout Layouts[] = {
      {10, 24, -1, 24, 32, 96}, {11, 56, 8, 48, 32, 56},
      {12, 56, 0, 8, 0, 56},    {13, 72, -1, 8, 0, 56},
      {14, 72, -1, 8, 0, 56},   {15, 72, -1, 8, 0, 56}};
  constexpr int MembersSlot = 72;
  std::lock_guard Locked(Lock);
  const char *(*Version)() = nullptr;
  const PythonMember *(*SlotOf)(const void *, int) = nullptr;
  const char *TypeType = nullptr;
  if (Known || !findSymbol(Version, "Py_GetVersion") ||
      std::strncmp(Version(), "3.", 2) != 0) {
    dlerror();
    return;
  }
  long Minor = std::strtol(Version() + 2, nullptr, 10);
  const Layout *Found =
      std::find_if(std::begin(Layouts), std::end(Layouts),
                   [&](const Layout &L) { return L.Minor == Minor; });
  if (Found == std::end(Layouts) ||
      !findSymbol(IsRunning, "Py_IsInitialized") ||
      !findSymbol(OwnThread, "PyGILState_GetThisThreadState") ||
      !findSymbol(LineOfFrame, Minor < 12
                                   ? "PyFrame_GetLineNumber"
                                   : "PyUnstable_InterpreterFrame_GetLine") ||
      !findSymbol(LineOfOffset, "PyCode_Addr2Line") ||
      !findSymbol(LengthOf, "PyUnicode_GetLength") ||
      !findSymbol(CharacterOf, "PyUnicode_ReadChar") ||
      !findSymbol(CodeType, "PyCode_Type") ||
      !findSymbol(TypeType, "PyType_Type") ||
      !findSymbol(SlotOf, "PyType_GetSlot"))
    return;
  // An object's header is longer in an interpreter that has no lock.
  TypeAt = at(TypeType, 8) == TypeType ? 8 : 24;
  const PythonMember *Members = SlotOf(CodeType, MembersSlot);
  FileAt = offsetOf("co_filename", Members);
  LineTableAt = offsetOf("co_linetable", Members);
  FirstLineAt = offsetOf("co_firstlineno", Members);
  if (at(TypeType, TypeAt) == TypeType && FileAt && LineTableAt && FirstLineAt)
    Known.store(Found, std::memory_order_release);
}

/// Code that is gone may have lent its address to other code.
uint64_t PythonFrames::fingerprint(const char *Code) const {
  // Generated files differ in the ends of their names.
  constexpr ptrdiff_t Ending = 10, Suffix = 3;
  const char *File = at(Code, FileAt), *Table = at(Code, LineTableAt);
  ptrdiff_t Length = LengthOf(File);
  uint64_t Print = uintptr_t(File);
  auto Add = [&](uint64_t Value) { Print = Print * 0x100000001b3 + Value; };
  Add(uintptr_t(Table)), Add(at<uint32_t>(Code, FirstLineAt)), Add(Length);
  for (ptrdiff_t I = std::max<ptrdiff_t>(Length - Ending, 0);
       I < Length - Suffix; ++I)
    Add(CharacterOf(File, I));
  return Print;
}

bool PythonFrames::isLibrary(const std::string &File) {
  constexpr std::string_view Packages[] = {"gpubounds", "torch",
                                           "cupy",      "cupyx",
                                           "triton",    "contextlib",
                                           "numba",     "numba_cuda"},
                             Generated[] = {"<frozen", "<shim",
                                            "<eval_with_key>"};
  auto [It, IsNew] = Libraries.try_emplace(File);
  if (!IsNew)
    return It->second;
  std::filesystem::path Top(File);
  // Some of PyTorch's folders have no such file.
  std::error_code Ignored;
  for (std::filesystem::path Up = Top.parent_path(); Up.has_relative_path();
       Up = Up.parent_path())
    if (std::filesystem::exists(Up / "__init__.py", Ignored))
      Top = Up;
  auto Starts = [&](std::string_view Text) { return File.rfind(Text, 0) == 0; };
  return It->second =
             std::count(std::begin(Packages), std::end(Packages),
                        Top.stem().string()) ||
             std::any_of(std::begin(Generated), std::end(Generated), Starts);
}

/// torch.compile names what it writes by a hash, as in xy/cxy<49 more>.py.
static bool isCompiled(const std::filesystem::path &File) {
  constexpr size_t HashLength = 52;
  std::string Hash = File.stem();
  return Hash.size() == HashLength &&
         File.parent_path().filename() == Hash.substr(1, 2);
}

PythonFrames::CodeFacts &PythonFrames::factsOf(const char *Code) {
  CodeFacts &Own = Codes[Code];
  uint64_t Print = fingerprint(Code);
  if (Own.Print == Print)
    return Own;

  // Python's own conversion would allocate.
  std::u32string Characters;
  const char *Name = at(Code, FileAt);
  for (ptrdiff_t I = 0; I < LengthOf(Name); ++I)
    Characters += char32_t(CharacterOf(Name, I));
  auto IsSurrogate = [](char32_t C) { return C >> 11 == 0xd800 >> 11; };
  std::replace_if(Characters.begin(), Characters.end(), IsSurrogate, U'\ufffd');
  std::string File = std::filesystem::path(Characters);
  return Own = {
             Print, isLibrary(File), File == "<string>", isCompiled(File), {},
             File};
}

uint32_t PythonFrames::lineOf(const char *Frame, const char *Code,
                              CodeFacts &Facts) {
  const Layout &L = *Known;
  uint64_t Instruction = L.Minor == 10 ? at<uint32_t>(Frame, L.Instruction)
                                       : at<uint64_t>(Frame, L.Instruction);
  auto Own = std::lower_bound(Facts.Lines.begin(), Facts.Lines.end(),
                              std::pair(Instruction, 0u));
  if (Own != Facts.Lines.end() && Own->first == Instruction)
    return Own->second;
  // In 3.11 the instructions follow the struct, whose size its type has.
  constexpr size_t BasicSizeAt = 32;
  int Number = L.Minor == 11
                   ? LineOfOffset(Code, int(Instruction - uintptr_t(Code) -
                                            at<size_t>(CodeType, BasicSizeAt)))
                   : LineOfFrame(Frame);
  return Facts.Lines
      .emplace(Own, Instruction,
               Keep(Facts.File + ":" + std::to_string(Number)))
      ->second;
}

uint32_t PythonFrames::readLine() {
  const Layout &L = *Known;
  const char *Thread = IsRunning() ? OwnThread() : nullptr;
  const char *Frame = Thread ? at(Thread, L.TopFrame) : nullptr;
  if (Frame && L.ThenAt >= 0)
    Frame = at(Frame, L.ThenAt);
  if (!Frame)
    return 0;
  std::lock_guard Locked(Lock);
  // Code comes and goes.
  if (constexpr size_t MostCodes = 1 << 14; Codes.size() >= MostCodes)
    Codes.clear();
  struct {
    const char *Frame = nullptr, *Code = nullptr;
    CodeFacts *Facts = nullptr;
  } Outermost, Fallback;
  bool IsInCompiled = false;
  for (; Frame; Frame = at(Frame, L.Caller)) {
    // From 3.14 on, its lowest bits are a tag.
    const auto *Code = reinterpret_cast<const char *>(
        at<uintptr_t>(Frame, L.Code) & ~uintptr_t(3));
    const void *&Slot = LibraryCode[bucketOf(uintptr_t(Code), LibraryBits)];
    // An entry from C has no code, but in 3.12.
    if (!Code || (L.Minor == 12 && !at(Frame, L.Caller)))
      continue;
    if (Slot != Code) {
      if (at(Code, TypeAt) != CodeType)
        continue;
      CodeFacts &Found = factsOf(Code);
      // Libraries make launchers with exec, but python -c has no file either.
      if (Found.HasNoFile) {
        if (!Fallback.Frame)
          Fallback = {Frame, Code, &Found};
        continue;
      }
      // The function that was compiled is rewritten, and has lost its lines.
      if (Found.IsCompiled || (!Found.IsLibrary && IsInCompiled)) {
        Fallback = {Frame, Code, &Found}, IsInCompiled = Found.IsCompiled;
        continue;
      }
      if (!Found.IsLibrary)
        return lineOf(Frame, Code, Found);
      Slot = Code;
    }
    Outermost = {Frame, Code};
  }
  if (Fallback.Frame)
    return lineOf(Fallback.Frame, Fallback.Code, *Fallback.Facts);
  return Outermost.Frame
             ? lineOf(Outermost.Frame, Outermost.Code, factsOf(Outermost.Code))
             : 0;
}

} // namespace gpubounds
