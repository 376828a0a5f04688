#include "Digest/Digest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpubounds {

void Digest::add(JudgedKernel K) {
  std::string File =
      K.Accesses.empty() ? K.Where.File : K.Accesses[0].Where.File;
  JudgedKernel &Kept = Kernels[{K.Name, sys::path::filename(File).str()}];
  // A log says more than a binary does.
  if (!K.Where.Line && Kept.Where.Line)
    return;
  if (K.Where.Line && !Kept.Where.Line)
    Kept.Accesses.clear();
  Kept.Name = K.Name, Kept.Where = K.Where;
  for (std::string &Need : K.Needs)
    if (!is_contained(Kept.Needs, Need))
      Kept.Needs.push_back(std::move(Need));

  // Inlining and other architectures repeat an access. The weakest one counts.
  auto KeyOf = [](const JudgedAccess &A) {
    return std::tuple(sys::path::filename(A.Where.File), A.Where.Line,
                      A.Where.Column, StringRef(A.Description));
  };
  append_range(Kept.Accesses, K.Accesses);
  sort(Kept.Accesses, [&](auto &Left, auto &Right) {
    return std::pair(KeyOf(Left), Right.Result) <
           std::pair(KeyOf(Right), Left.Result);
  });
  Kept.Accesses.erase(unique(Kept.Accesses,
                             [&](auto &Left, auto &Right) {
                               return KeyOf(Left) == KeyOf(Right);
                             }),
                      Kept.Accesses.end());
}

void Digest::add(Problem P) {
  std::string Subject =
      P.Processes.empty() || P.Kernel.empty() ? P.Headline : P.Kernel;
  // A free's headline has an address, which differs between runs.
  if (!P.Processes.empty() && P.Kernel.empty() && P.Where.Line)
    Subject.clear();
  auto [It, IsNew] =
      Problems.try_emplace({P.Where.File, P.Where.Line, P.Kind, Subject}, P);
  if (IsNew)
    return;
  It->second.Processes.merge(P.Processes);
  It->second.NumAccesses += P.NumAccesses;
}

std::string Digest::locate(StringRef File) const {
  auto Within = [&](StringRef Folder) {
    SmallString<256> Path(File);
    sys::path::make_absolute(Folder, Path);
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    return std::string(Path);
  };
  for (const std::string &Folder : BuildFolders)
    if (sys::fs::exists(Within(Folder)))
      return Within(Folder);
  return Within(SourceRoot);
}

std::string Digest::shortName(StringRef File) const {
  std::string Path = File.empty() ? "" : locate(File);
  StringRef Rest = Path;
  return Rest.consume_front(SourceRoot) && Rest.consume_front("/") ? Rest.str()
                                                                   : Path;
}

size_t Digest::count(Verdict V) const {
  size_t Count = 0;
  for (const JudgedKernel &K : make_second_range(Kernels))
    Count += count_if(K.Accesses, [&](auto &A) { return A.Result == V; });
  return Count;
}

std::string Digest::describeExtent(const Problem &P) {
  if (P.Processes.empty())
    return "found without running";
  std::string Text = "in " + std::to_string(P.Processes.size()) +
                     (P.Processes.size() == 1 ? " process" : " processes");
  if (P.NumAccesses)
    Text += ", with " + std::to_string(P.NumAccesses) +
            (P.NumAccesses == 1 ? " bad access" : " bad accesses");
  return Text;
}

} // namespace gpubounds
