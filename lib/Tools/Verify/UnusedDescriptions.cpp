#include "Tools/Verify/UnusedDescriptions.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gpubounds {

void UnusedDescriptions::add(const CompiledFile &File) {
  for (const SourceComment &Comment : File.Comments) {
    SmallString<256> Path;
    if (sys::fs::real_path(Comment.Where.File, Path))
      Path = Comment.Where.File;
    Place At{Path.str(), Comment.Where.Line, Comment.Where.Column};
    if (any_of(File.Described.Kernels,
               [&](const Kernel &K) { return Comment.instanceFor(K); }))
      Used.insert(At);
    else if (Comment.KernelName.empty() || Chosen.empty() ||
             is_contained(Chosen, Comment.KernelName))
      Unused.try_emplace(At, Comment);
  }
}

static Error errorIfDescribes(const SourceComment &Comment) {
  Expected<std::vector<DescriptionLine>> Lines = descriptionIn(Comment, {});
  if (!Lines || Lines->empty())
    return Lines.takeError();
  return Lines->front().errorAt(
      0, Comment.KernelName.empty()
             ? "this describes no kernel; put it directly above one, within "
               "the same #if and outside any macro"
             : "this describes " + Comment.KernelName +
                   ", which the given files never define or instantiate; add "
                   "that, or choose other kernels with --kernel");
}

Error UnusedDescriptions::check() const {
  Error All = Error::success();
  for (const auto &[At, Comment] : Unused)
    if (!Used.count(At))
      All = joinErrors(std::move(All), errorIfDescribes(Comment));
  return All;
}

} // namespace gpubounds
