#include "Tools/Nvrtc/Compiler.h"
#include "Support/PlainText.h"
#include "Tools/Nvcc/Installation.h"
#include "Tools/Nvrtc/Flags.h"
#include "Tools/Nvrtc/Interface.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr unsigned LongestRunSeconds = 120;

std::string contentOf(const Twine &Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

/// It changes when the file does.
std::string stampOf(const std::string &Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status))
    return "";
  return utostr(Status.getSize()) + " " +
         itostr(Status.getLastModificationTime().time_since_epoch().count());
}

/// The files that a list of dependencies, in make's form, names.
Texts filesIn(StringRef Rule) {
  Texts Files(1);
  for (Rule = Rule.split(": ").second; !Rule.empty();
       Rule = Rule.drop_front()) {
    if (Rule.size() > 1 && (Rule.starts_with("\\ ") ||
                            Rule.starts_with("\\#") || Rule.starts_with("$$")))
      Rule = Rule.drop_front(), Files.back() += Rule.front();
    else if (!isSpace(Rule.front()) && !Rule.starts_with("\\\n"))
      Files.back() += Rule.front();
    else if (!Files.back().empty())
      Files.emplace_back();
  }
  Files.pop_back();
  return Files;
}

/// A macro that only clang has, if a condition in \p Text asks about one.
std::string clangMacroIn(StringRef Text) {
  SmallVector<StringRef> Parts;
  Regex Condition("^[ \t]*#[ \t]*(el)?if.*(__clang__|__CUDA__|__GNUC__)",
                  Regex::Newline);
  return Condition.match(Text, &Parts) ? Parts[2].str() : "";
}

class Job {
public:
  Job(const CompileRequest &Request, const NvrtcToolchain &Tools,
      const PtxInterface &Expected, std::string Folder)
      : Request(Request), Tools(Tools), Wanted(Expected),
        Folder(std::move(Folder)) {}

  Error run();

  CompileReply Reply;
  /// The headers on disk that it used.
  Texts Dependencies;

private:
  Error write(const Twine &Name, const Twine &Content) const;
  Error writeSources(const ClangFlags &Flags);
  Error compile(const ClangFlags &Flags, const Texts &Macros);

  const CompileRequest &Request;
  const NvrtcToolchain &Tools;
  const PtxInterface &Wanted;
  std::string Folder;
};

Error Job::write(const Twine &Name, const Twine &Content) const {
  return writeToOutput((Folder + "/" + Name).str(), [&](raw_ostream &Out) {
    Out << Content;
    return Error::success();
  });
}

// The sources have the program's names only in clang's virtual file system, so
// no name can lead out of the folder.
Error Job::writeSources(const ClangFlags &Flags) {
  auto DeviceByDefault = [](StringRef End) {
    return ("#ifdef GPUBOUNDS_DEVICE_BY_DEFAULT\n#pragma clang "
            "force_cuda_host_device " +
            End + "\n#endif\n")
        .str();
  };
  std::string Main;
  raw_string_ostream Out(Main);
  Out << DeviceByDefault("begin");
  for (const std::string &Header : Flags.PreIncludes)
    Out << "#include \"" << Header << "\"\n";
  (Out << "#line 1 \"").write_escaped(Request.Name) << "\"\n"
                                                    << Request.Source << "\n"
                                                    << DeviceByDefault("end");
  for (auto [Index, Expression] : enumerate(Request.NameExpressions))
    Out << "__device__ __attribute__((used)) const void *const "
           "__gpubounds_name_"
        << Index << " = (const void *)" << Expression << ";\n";
  json::Array Files;
  auto Add = [&](StringRef Virtual, const std::string &Real) {
    Files.push_back(json::Object{{"type", "file"},
                                 {"name", json::fixUTF8(Virtual)},
                                 {"external-contents", Folder + "/" + Real}});
  };
  if (Error Failure =
          joinErrors(write("main.cu", Main), write("source", Request.Source)))
    return Failure;
  // Reports quote their lines from this.
  Add(Request.Name, "source");
  for (auto [Index, Name, Text] :
       enumerate(Request.HeaderNames, Request.Headers)) {
    if (Error Failure = write("header" + Twine(Index), Text))
      return Failure;
    Add(Name, "header" + utostr(Index));
  }
  std::string Overlay;
  raw_string_ostream(Overlay)
      << json::Value(json::Object{{"version", 0},
                                  {"use-external-names", false},
                                  {"roots", std::move(Files)}});
  return write("overlay.json", Overlay);
}

Error runTool(const Texts &Command, std::string &Output) {
  if (!execute(Command, &Output, LongestRunSeconds))
    return Error::success();
  auto Lines = to_vector(split(StringRef(Output).rtrim(), '\n'));
  auto *Cause = find_if(Lines, [](StringRef Line) {
    return Line.contains("error") || Line.contains("fatal");
  });
  return createStringError(sys::path::filename(Command[0]) + " failed: " +
                           (Cause != Lines.end() ? *Cause
                            : Lines.empty()      ? ""
                                                 : Lines.back()));
}

Error Job::compile(const ClangFlags &Flags, const Texts &Macros) {
  std::string Ptx = Folder + "/out.ptx", Cubin = Folder + "/out.cubin",
              Rule = Folder + "/out.d", Ignored;
  Texts Command{Tools.Clang,
                "-x",
                "cuda",
                "--cuda-device-only",
                "-S",
                "-O3",
                "--cuda-path=" + Tools.Cuda,
                "--cuda-gpu-arch=" + Wanted.Target,
                "-fpass-plugin=" + Tools.Libraries + "/gpubounds.so",
                "-Wno-everything",
                "-fno-caret-diagnostics",
                "-fno-color-diagnostics",
                "-fno-crash-diagnostics",
                "-fgpu-defer-diag",
                "-ivfsoverlay",
                Folder + "/overlay.json",
                "-I.",
                "-MD",
                "-MF",
                Rule,
                "-o",
                Ptx};
  append_range(Command, Flags.Flags);
  append_range(Command, Macros);
  if (sys::path::has_parent_path(Request.Name))
    Command.push_back("-iquote" + sys::path::parent_path(Request.Name).str());
  append_range(Command,
               Texts{"-isystem", Tools.Cuda + "/include/cccl", "-include",
                     Tools.Libraries + "/gpubounds/nvrtc.cuh",
                     Folder + "/main.cu"});
  if (Error Failure = runTool(Command, Reply.Log))
    return Failure;
  Reply.Ptx = contentOf(Ptx);
  if (std::string Missing = PtxInterface(Reply.Ptx).shortfall(Wanted);
      !Missing.empty())
    return createStringError(Missing);
  Dependencies = filesIn(contentOf(Rule));
  erase_if(Dependencies,
           [&](StringRef Path) { return Path.starts_with(Folder); });

  // Even PTX is assembled, as the program would fail on what the driver
  // refuses.
  Texts Assemble{Tools.Cuda + "/bin/ptxas", "-arch=" + Wanted.Target, Ptx, "-o",
                 Cubin};
  append_range(Assemble, Flags.PtxasFlags);
  if (Error Failure = runTool(Assemble, Ignored))
    return Failure;
  Reply.Cubin = Request.WantsCubin ? contentOf(Cubin) : "";
  return Error::success();
}

/// What suits one source breaks another, so each way is tried in turn.
Error Job::run() {
  Expected<ClangFlags> Flags = translateOptions(Request.Options);
  if (!Flags)
    return Flags.takeError();
  for (const std::string &Text :
       concat<const std::string>(ArrayRef(Request.Source), Request.Headers))
    if (std::string Macro = clangMacroIn(Text); !Macro.empty())
      return createStringError("it tests " + Macro +
                               ", so clang might compile other code");
  if (Error Failure = writeSources(*Flags))
    return Failure;
  std::vector<Texts> Ways{{}, {"-DGPUBOUNDS_HIDE_HOST_NAMES"}};
  if (Flags->IsDeviceByDefault) {
    Ways[1].emplace_back("-DGPUBOUNDS_DEVICE_BY_DEFAULT");
    Ways.insert(Ways.begin() + 1, Texts{Ways[1].back()});
  }
  std::string FirstProblem;
  for (const Texts &Macros : Ways) {
    Error Failure = compile(*Flags, Macros);
    if (!Failure)
      return Failure;
    std::string Problem = toString(std::move(Failure));
    FirstProblem = FirstProblem.empty() ? Problem : FirstProblem;
  }
  return createStringError(FirstProblem);
}

std::string keyOf(CompileRequest Request, const NvrtcToolchain &Tools) {
  // NVRTC's text has a number of its own in some names.
  PtxInterface Wanted(std::exchange(Request.Ptx, ""));
  SmallString<256> Here;
  if (any_of(Request.Options, [](StringRef Option) {
        return Option.starts_with("-I") && !Option.starts_with("-I/");
      }))
    std::ignore = sys::fs::current_path(Here);
  Texts Stamps{Wanted.Target, Here.str().str()};
  for (const std::string &Path :
       {Tools.Clang, Tools.Cuda + "/bin/ptxas",
        Tools.Libraries + "/gpubounds/clang.so",
        Tools.Libraries + "/gpubounds/gpubounds-nvrtc"})
    append_range(Stamps, Texts{Path, stampOf(Path)});
  return encode(Request) + pack({Stamps});
}

/// An entry is a reply, the headers that it used, and their stamps.
std::optional<CompileReply> lookUp(const DiskCache &Cache,
                                   const std::string &Key) {
  std::optional<std::vector<Texts>> Entry = unpack(Cache.get(Key).value_or(""));
  if (!Entry || Entry->size() != 3 || (*Entry)[0].size() != 1 ||
      !equal(map_range((*Entry)[1], stampOf), (*Entry)[2]))
    return std::nullopt;
  return decodeReply((*Entry)[0][0]);
}

} // namespace

CompileReply compileChecked(const CompileRequest &Request,
                            const NvrtcToolchain &Tools,
                            const DiskCache &Cache) {
  PtxInterface Wanted(Request.Ptx);
  bool HasPtx = !Wanted.Target.empty();
  if (Wanted.Kernels.empty() &&
      (HasPtx || !StringRef(Request.Source).contains("__global__")))
    return {};
  std::string Key = keyOf(Request, Tools);
  if (std::optional<CompileReply> Known = lookUp(Cache, Key))
    return *Known;

  auto Refuse = [&](const std::string &Why) {
    std::string Text =
        (HasPtx ? "kernel " + demangle(Wanted.Kernels.begin()->first) +
                      (Wanted.Kernels.size() > 1 ? " and others" : "") + " of "
                : "the code of ") +
        Request.Name + " will run unchecked, as " + Why;
    return CompileReply{"", "", printable(Text), ""};
  };
  SmallString<256> Folder;
  if (!HasPtx)
    return Refuse("it is compiled to something other than PTX");
  if (std::error_code Failure =
          sys::fs::createUniqueDirectory("gpubounds-nvrtc", Folder))
    return Refuse("no temporary folder could be made: " + Failure.message());
  scope_exit Remove([&] { std::ignore = sys::fs::remove_directories(Folder); });
  Job Work(Request, Tools, Wanted, Folder.str().str());
  if (Error Failure = Work.run())
    return Refuse(toString(std::move(Failure)));
  Texts Stamps;
  append_range(Stamps, map_range(Work.Dependencies, stampOf));
  Cache.put(Key, pack({{encode(Work.Reply)}, Work.Dependencies, Stamps}));
  return Work.Reply;
}

} // namespace gpubounds
