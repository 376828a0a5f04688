#include "Tools/Verify/Compile.h"
#include "Format/Encoding.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace gpubounds {

static std::string absolute(StringRef Path, StringRef Folder) {
  SmallString<256> Result(Path);
  sys::path::make_absolute(Folder, Result);
  sys::path::remove_dots(Result);
  return Result.str().str();
}

static Error keepFlags(ArrayRef<const char *> Words, StringRef Folder,
                       StringSaver &Saver, std::vector<std::string> &Kept,
                       unsigned Depth = 4) {
  for (size_t I = 0; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    auto Takes = [&](StringRef Flag) {
      if (!Word.consume_front(Flag))
        return false;
      if (!Word.consume_front("=") && Word.empty() && I + 1 < Words.size())
        Word = Words[++I];
      return true;
    };
    // CMake gives nvcc its include folders in a file.
    if (Depth && (Takes("--options-file") || Takes("@"))) {
      std::string Path = absolute(Word, Folder);
      ErrorOr<std::unique_ptr<MemoryBuffer>> More = MemoryBuffer::getFile(Path);
      if (!More)
        return createFileError(Path, More.getError());
      SmallVector<const char *> Inner;
      cl::TokenizeGNUCommandLine((*More)->getBuffer(), Saver, Inner);
      if (Error Failure = keepFlags(Inner, Folder, Saver, Kept, Depth - 1))
        return Failure;
    } else if (Word.starts_with("-include-pch")) {
      ++I;
    } else if (Takes("-std") || Takes("--std")) {
      Kept.push_back("-std=" + Word.str());
    } else if (Word.starts_with("--cuda-path=")) {
      Kept.push_back(Word.str());
    } else {
      for (StringRef Flag :
           {"-D", "-U", "-I", "-isystem", "-iquote", "-include"})
        if (Takes(Flag)) {
          Kept.push_back(Flag.str());
          Kept.push_back(Flag == "-D" || Flag == "-U" ? Word.str()
                                                      : absolute(Word, Folder));
          break;
        }
    }
  }
  return Error::success();
}

Expected<std::vector<SourceFile>> readCompileCommands(StringRef Given) {
  std::string Path = sys::fs::is_directory(Given)
                         ? (Given + "/compile_commands.json").str()
                         : Given.str();
  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  StringRef Text = (*Buffer)->getBuffer();
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Parsed = json::parse(Text);
  if (!Parsed)
    return createFileError(Path, Parsed.takeError());
  if (!Parsed->getAsArray())
    return createFileError(Path,
                           createStringError("expected an array of commands"));

  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  std::vector<SourceFile> Files;
  for (auto [Index, Value] : enumerate(*Parsed->getAsArray())) {
    std::string Folder, Name, Command;
    std::vector<std::string> Arguments;
    json::Path::Root Root;
    json::ObjectMapper Entry(Value, Root);
    if (!Entry || !Entry.map("directory", Folder) || !Entry.map("file", Name) ||
        !Entry.mapOptional("command", Command) ||
        !Entry.mapOptional("arguments", Arguments))
      return createStringError(
          Path + ": entry " + Twine(Index + 1) +
          " needs a directory, a file, and a command or arguments");
    SmallVector<const char *> Words;
    for (const std::string &Argument : Arguments)
      Words.push_back(Argument.c_str());
    if (Words.empty())
      cl::TokenizeGNUCommandLine(Command, Saver, Words);
    bool IsCuda = StringRef(Name).ends_with(".cu");
    for (size_t I = 1; I < Words.size(); ++I)
      IsCuda |= StringRef(Words[I - 1]) == "-x" &&
                StringRef(Words[I]).starts_with("cu");
    if (!IsCuda)
      continue;
    Files.push_back({absolute(Name, Folder), {}});
    if (Error Failure = keepFlags(Words, Folder, Saver, Files.back().Flags))
      return Failure;
  }
  return Files;
}

static bool fromJSON(const json::Value &Value, SourceComment::Instance &Into,
                     json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("symbol", Into.Symbol) &&
         O.map("types", Into.Names.TypeBytes) &&
         O.map("constants", Into.Names.Constants);
}

static bool fromJSON(const json::Value &Value, SourceComment &Into,
                     json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("file", Into.Where.File) &&
         O.map("line", Into.Where.Line) && O.map("column", Into.Where.Column) &&
         O.map("text", Into.Text) && O.map("kernel", Into.KernelName) &&
         O.map("instances", Into.Instances);
}

static Expected<std::vector<SourceComment>> readComments(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  return json::parse<std::vector<SourceComment>>((*File)->getBuffer());
}

Expected<Descriptor> readDescriptor(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  if ((*File)->getBuffer().empty())
    return Descriptor();
  std::string Problem;
  if (std::optional<Descriptor> Decoded = decode((*File)->getBuffer(), Problem))
    return std::move(*Decoded);
  return createStringError(Problem);
}

Expected<CompiledFile> compile(const SourceFile &File, const Toolchain &Tools) {
  if (std::error_code Problem =
          sys::fs::access(File.Path, sys::fs::AccessMode::Exist))
    return createFileError(File.Path, Problem);
  SmallString<128> Details, Comments;
  for (SmallString<128> *Path : {&Details, &Comments})
    if (std::error_code Problem =
            sys::fs::createTemporaryFile("gpubounds", "", *Path))
      return createFileError("a temporary file", Problem);
  FileRemover DetailsRemover(Details), CommentsRemover(Comments);

  std::vector<std::string> Command{Tools.Clang,
                                   "-x",
                                   "cuda",
                                   "-std=c++17",
                                   "--cuda-device-only",
                                   "--cuda-gpu-arch=" + Tools.Architecture,
                                   "-emit-llvm",
                                   "-c",
                                   "-o",
                                   "/dev/null",
                                   "-w",
                                   "-fpass-plugin=" + Tools.Plugin,
                                   "-mllvm",
                                   ("-gpubounds-details=" + Details).str(),
                                   "-Xclang",
                                   "-plugin-arg-gpubounds-comments",
                                   "-Xclang",
                                   Comments.str().str()};
  append_range(Command, Tools.Defaults);
  append_range(Command, File.Flags);
  append_range(Command, Tools.Flags);
  Command.push_back(File.Path[0] == '-' ? "./" + File.Path : File.Path);
  std::string Problem;
  int Status = sys::ExecuteAndWait(
      Tools.Clang, SmallVector<StringRef>(Command.begin(), Command.end()),
      std::nullopt, {}, 0, 0, &Problem);
  if (Status < 0)
    return createStringError("cannot run " + Tools.Clang + " (" + Problem +
                             "); name clang 22 with --clang");
  if (Status > 0)
    return createStringError(
        File.Path + " does not compile; give its flags after --, or with -p");

  CompiledFile Compiled;
  if (Error Failure = readDescriptor(Details).moveInto(Compiled.Described))
    return Failure;
  if (Error Failure = readComments(Comments).moveInto(Compiled.Comments))
    return createStringError("clang listed no comments of " + File.Path + ": " +
                             toString(std::move(Failure)));
  return Compiled;
}

} // namespace gpubounds
