// Reads a command line of nvcc's. What it does not know, it takes for the host
// compiler's, or clang's.
#pragma once

#include "Tools/Nvcc/DeviceCode.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gpubounds {

using Words = std::vector<std::string>;

constexpr llvm::StringLiteral UseClang = "--use-clang";

struct NvccCommand {
  /// What is asked for. Text is that of -E, -M and -S, which one run of clang
  /// writes.
  enum class Goal : uint8_t {
    Program,
    Archive,
    Object,
    FatBinary,
    Cubin,
    Ptx,
    Text,
    Version,
    Help,
    RealGpus,
    VirtualGpus
  };
  struct Item {
    std::string Text;
    bool IsFile;
  };
  /// An option with its value, or a file, as it was given.
  struct Piece {
    /// A result's options say what is made of the objects, and where.
    enum Role : uint8_t { Flag, File, Language, Result };
    Words Text;
    Role Kind;
  };
  /// As in -gencode: compute_80, and sm_86 or compute_80.
  struct Code {
    std::string From, To;
  };

  /// clang's name for it, or nothing if \p File is no source.
  llvm::StringRef languageOf(llvm::StringRef File) const;

  std::vector<Piece> Pieces;
  bool WantsClang = false, HasUnknownFlag = false;
  /// Why clang cannot give the command its meaning. nvcc judges it for itself.
  std::string NotForClang;
  Goal Wanted = Goal::Program;
  /// clang's flags: for both sides of a CUDA file, and for host code alone.
  Words SharedFlags, HostFlags;
  Words PtxasFlags, NvlinkFlags, ArchiverFlags, RunArguments;
  /// Files, libraries and clang's flags for the linker, in their order.
  std::vector<Item> Inputs;
  std::vector<Code> Codes;
  /// -arch, if no -code goes with it. It may be native, all or all-major.
  std::string Architecture;
  DeviceCode Device;
  std::string Output, OutputFolder, Language, HostCompiler;
  std::string Archiver = "ar", Cudart = "static", KeepFolder = ".";
  bool IsRelocatable = false, IsDebug = false, HasLineInfo = false;
  bool OnlyLinksDevice = false, SkipsDeviceLink = false, LinksPartly = false;
  bool UsesCudadevrt = true, OptimisesDebug = false, UsesLto = false;
  /// If not set, these follow the toolkit's version.
  std::optional<bool> HasStaticStubs, HidesKernels;
  bool Runs = false, Keeps = false, IsDryRun = false, IsVerbose = false;
};

/// \p Given must have had its response files expanded. As CMake's compiler the
/// wrapper \p ActsAsClang, for which CMake escapes no comma.
llvm::Expected<NvccCommand> readNvccCommand(llvm::ArrayRef<const char *> Given,
                                            bool ActsAsClang = false);

} // namespace gpubounds
