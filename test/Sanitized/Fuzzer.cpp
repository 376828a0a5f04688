// Feeds libFuzzer's inputs to the parser that $PARSER names.
#include "Analysis/InlinePtx.h"
#include "Format/Encoding.h"
#include "Format/FatBinary.h"
#include "Frontend/Ptx/Lifter.h"
#include "Frontend/Ptx/Source.h"
#include "Runtime/Options.h"
#include "Runtime/Proofs/Family.h"
#include "Runtime/Report/CoreDump.h"
#include "Runtime/Report/Suppressions.h"
#include "Support/DiskCache.h"
#include "Support/Hash.h"
#include "Support/Texts.h"
#include "Tools/Nvcc/NvccFlags.h"
#include "Tools/Report/Reader.h"
#include "Tools/Verify/Description.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"

#include <filesystem>
#include <fstream>

using namespace gpubounds;
using namespace llvm;

static void require(bool Holds, const char *What) {
  if (!Holds)
    reportFatalInternalError(What);
}

static void writeFile(const std::string &Path, StringRef Bytes) {
  std::ofstream(Path, std::ios::binary) << std::string_view(Bytes);
}

/// Gives \p Bytes a right length and checksum, so that mutants get past those.
static std::string withRightHeader(StringRef Bytes) {
  constexpr size_t LengthAt = 16, HashAt = 20, PayloadAt = 28;
  std::string Whole = encode(Descriptor()).substr(0, PayloadAt);
  StringRef Payload = Bytes.substr(PayloadAt);
  support::endian::write32le(&Whole[LengthAt], Payload.size());
  support::endian::write64le(&Whole[HashAt], hash(Payload));
  return Whole + Payload.str();
}

static void fuzzDescriptor(StringRef Bytes) {
  std::string Problem;
  std::optional<Descriptor> D = decode(withRightHeader(Bytes), Problem);
  require(D.has_value() == Problem.empty(), "a refusal has no reason");
  if (!D)
    return;
  require(decode(encode(*D), Problem).has_value(), "it is not read back");
  std::vector<Wide> Values;
  for (const Kernel &K : D->Kernels) {
    auto Read = [&](Input In) { return Wide(In.Index) << 40; };
    evaluate(K.Contract, Read, Values);
    evaluate(K.Model, Read, Values);
    parametersOf(K.AtLaunch.Exprs, K.AtLaunch.ForChecks);
  }
}

static void fuzzBinary(StringRef Bytes) {
  for (const std::string &Found : descriptorsIn(Bytes))
    require(findDescriptors(Found).size() >= 1, "what it found is damaged");
  for (const CodePart &Part : partsOf(Bytes))
    consumeError(PtxSource::read(Part).takeError());
}

static void fuzzPtx(StringRef Text) {
  PtxEffects Effects = readInlinePtx(Text);
  for (const PtxAccess &A : Effects.Accesses)
    require(Effects.Unknown.empty() && isPowerOf2_32(A.Alignment),
            "an access makes no sense");
}

static void fuzzLifter(StringRef Text) {
  Expected<ptx::Listing> Whole = ptx::parse(Text);
  if (!Whole)
    return require(!toString(Whole.takeError()).empty(), "it has no reason");
  LLVMContext Context;
  auto IsLibrary = [](StringRef) { return false; };
  for (const ptx::Function &F : Whole->Functions)
    consumeError(
        ptx::lift(*Whole, F.Name, "sm_90", IsLibrary, Context).takeError());
}

static void fuzzDescription(StringRef Text) {
  Kernel K;
  K.Fields = {{"y", 0, 0, 8, false, true}, {"n", 1, 0, 4, true, false}};
  K.Objects = {{ObjectKind::Buffer, "y", 0, 0, 4, "float"}};
  Logic L;
  Solver Z3({});
  int NoQueries = 0;
  ModelFinder Models(L, Z3, NoQueries);
  Names Known(K, {});
  Expected<std::vector<DescriptionLine>> Lines =
      descriptionIn(SourceComment{{"a.cu", 1, 1}, Text.str()}, Known);
  consumeError(
      Lines ? readDescription(*Lines, K, {}, Known, L, Models).takeError()
            : Lines.takeError());
}

static void fuzzOptions(StringRef Text) {
  RuntimeOptions Options;
  Options.parse(Text);
  require(Options.ExitCode >= 0 && Options.ExitCode < 256 &&
              Options.QuarantineMb >= 0,
          "a value is out of its range");
}

static void fuzzSuppressions(StringRef Text) {
  Suppressions All;
  All.parse(Text, "file");
  require(!All.covers("misaligned", {"scale(float*)"}) || !All.empty(),
          "no rule covers it");
}

static void fuzzDump(StringRef Bytes) {
  std::optional<DumpedFault> Fault = readDump(Bytes);
  require(!Fault || Bytes.contains(Fault->Symbol), "the kernel is made up");
}

static void fuzzCache(StringRef Bytes) {
  DiskCache Cache(".", "entries", 1 << 20);
  Cache.put("key", "value");
  for (const auto &Entry : std::filesystem::directory_iterator("entries"))
    writeFile(Entry.path(), Bytes);
  require(Cache.get("key").value_or("value") == "value", "it was misread");

  std::vector<Parameter> Two{{{}, Parameter::Exactly},
                             {{}, Parameter::AtLeast}};
  for (const Family &F : decodeFamilies(Bytes.str(), Two.size()))
    F.covers(Two, {1000, 4000});
  if (std::optional<std::vector<Texts>> Lists = unpack(Bytes.str()))
    require(unpack(pack(*Lists)) == Lists, "it is not read back");
}

static void fuzzLog(StringRef Text) {
  writeFile("input.jsonl", Text);
  MergedResults All;
  std::string Messages, Sarif;
  raw_string_ostream MessagesOut(Messages), SarifOut(Sarif);
  readInputs({"input.jsonl"}, All, MessagesOut);
  require(!All.HasBadInput || !Messages.empty(), "a refusal has no reason");
  require(All.HasJudged || All.HasBadInput, "nothing looks like success");
  printSummary(All, nulls());
  printHtml(All, nulls());
  printSarif(All, SarifOut);
  require(!errorToBool(json::parse(Sarif).takeError()), "SARIF is no JSON");
}

static void fuzzNvccFlags(StringRef Text) {
  std::vector<std::string> Owned;
  std::vector<const char *> Given;
  for (StringRef Word : split(Text, ' '))
    Owned.push_back(Word.str());
  Given.reserve(Owned.size());
  for (const std::string &Word : Owned)
    Given.push_back(Word.c_str());
  consumeError(readNvccCommand(Given).takeError());
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Bytes, size_t Count) {
  auto *Fuzz = StringSwitch<void (*)(StringRef)>(getenv("PARSER"))
                   .Case("binary", fuzzBinary)
                   .Case("cache", fuzzCache)
                   .Case("description", fuzzDescription)
                   .Case("descriptor", fuzzDescriptor)
                   .Case("dump", fuzzDump)
                   .Case("lifter", fuzzLifter)
                   .Case("log", fuzzLog)
                   .Case("nvcc", fuzzNvccFlags)
                   .Case("options", fuzzOptions)
                   .Case("ptx", fuzzPtx)
                   .Case("suppressions", fuzzSuppressions)
                   .Default(nullptr);
  if (!Fuzz)
    reportFatalUsageError("PARSER must be one that Fuzzer.cpp lists");
  Fuzz(toStringRef(ArrayRef(Bytes, Count)));
  return 0;
}
