// Comments that may describe a launch, and the lines of them that do.
#pragma once

#include "Tools/Verify/Names.h"

#include "llvm/Support/Error.h"

#include <set>

namespace gpubounds {

/// Comments on consecutive lines, as the plugin found them.
struct SourceComment {
  /// A definition of the kernel, or an instantiation if it is a template.
  struct Instance {
    std::string Symbol;
    SourceNames Names;
  };

  Location Where;
  std::string Text;
  std::string KernelName; ///< Of the one that it stands beside, if any.
  std::vector<Instance> Instances;

  /// Null unless it stands beside \p K.
  const Instance *instanceFor(const Kernel &K) const;
};

/// Statements, from a comment or a flag.
struct DescriptionLine {
  Location Where; ///< Of its first character.
  std::string Text;
  /// Where in Text each further line of the source starts, if it was wrapped.
  std::vector<std::pair<size_t, Location>> Wraps;
  /// Those lines that only their words mark as a part of it.
  std::set<uint32_t> MayBeProse;

  llvm::Error errorAt(size_t Offset, const llvm::Twine &Problem) const;
};

/// The lines that follow "gpubounds:", up to the prose. It is an error if one
/// looks like a description and cannot be taken for one.
llvm::Expected<std::vector<DescriptionLine>>
descriptionIn(const SourceComment &Comment, const Names &Known);

/// The lines of \p Text, all of which is a description.
std::vector<DescriptionLine>
descriptionIn(llvm::StringRef Text, const Location &Where, const Names &Known);

/// Splits at the commas and semicolons that end statements.
std::vector<llvm::StringRef> statementsIn(llvm::StringRef Text);

} // namespace gpubounds
