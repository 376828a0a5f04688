#include "Format/Companion.h"
#include "Support/Channel.h"

#include <cinttypes>
#include <cstring>
#include <filesystem>

namespace gpubounds {

using std::to_string;

static uint64_t numberIn(const std::string &Text) {
  return std::strtoull(Text.c_str(), nullptr, 10);
}

std::string CompanionRequest::key() const {
  return pack({{Digest, Kernel, to_string(Architecture), to_string(Budget)}});
}

bool CompanionReply::isPtx() const { return Cubin.rfind("//", 0) == 0; }

static size_t addressBytes(const CompanionReply &R) {
  return R.isPtx() ? CompanionReply::AddressText.size() : sizeof(uint64_t);
}

void CompanionReply::setAddress(size_t Variable, uint64_t Address) {
  char *Place = Cubin.data() + AddressesAt + Variable * addressBytes(*this);
  char Text[AddressText.size()];
  if (isPtx())
    std::memcpy(Place, Text,
                std::snprintf(Text, sizeof Text, "0x%016" PRIx64, Address));
  else
    std::memcpy(Place, &Address, sizeof Address);
}

std::string encode(const CompanionRequest &R) {
  return pack(
      {{std::string(R.Code.Bytes), to_string(R.Code.Packed),
        to_string(R.Code.PlainBytes), R.Kernel, to_string(R.Architecture),
        to_string(R.Budget), to_string(R.Registers), to_string(R.Driver)},
       R.Sources});
}

static std::string encodeWith(const std::string &Cubin,
                              const CompanionReply &R) {
  return pack({{Cubin, to_string(R.AddressesAt), R.Problem,
                R.IsLasting ? "lasting" : ""},
               R.Variables});
}

std::string encode(const CompanionReply &R) { return encodeWith(R.Cubin, R); }

std::optional<CompanionRequest> decodeCompanionRequest(std::string_view Text,
                                                       std::string &Code) {
  std::vector<Texts> L = unpack(Text).value_or(std::vector<Texts>());
  if (L.size() != 2 || L[0].size() != 8 || L[1].size() % 2 ||
      numberIn(L[0][1]) > CodePart::Zstd)
    return std::nullopt;
  Code = std::move(L[0][0]);
  CompanionRequest R{{Code}};
  R.Code.Packed = CodePart::Packing(numberIn(L[0][1]));
  R.Code.PlainBytes = numberIn(L[0][2]);
  R.Kernel = L[0][3], R.Sources = L[1];
  R.Architecture = numberIn(L[0][4]), R.Budget = numberIn(L[0][5]);
  R.Registers = numberIn(L[0][6]), R.Driver = numberIn(L[0][7]);
  return R;
}

static std::optional<CompanionReply> decodeWith(std::string_view Cubin,
                                                std::string_view Text) {
  std::vector<Texts> L = unpack(Text).value_or(std::vector<Texts>());
  if (L.size() != 2 || L[0].size() != 4)
    return std::nullopt;
  CompanionReply R{L[0][0].append(Cubin), L[1], numberIn(L[0][1]), L[0][2],
                   !L[0][3].empty()};
  if (R.AddressesAt > R.Cubin.size() ||
      R.Variables.size() * addressBytes(R) > R.Cubin.size() - R.AddressesAt)
    return std::nullopt;
  return R;
}

std::optional<CompanionReply> decodeCompanionReply(std::string_view Text) {
  return decodeWith("", Text);
}

CompanionReply askFor(const CompanionRequest &Request,
                      const std::string &Worker, const DiskCache &Cache,
                      std::chrono::seconds LongestWait) {
  using namespace std::chrono;
  int LongestWaitMs = int(milliseconds(LongestWait).count());
  namespace fs = std::filesystem;
  std::string Key = Request.key() + to_string(Request.Registers) + " " +
                    to_string(Request.Driver) + " ";
  std::error_code Ignored;
  // Each build of these may make other code.
  for (const fs::path &Tool :
       {fs::path(Worker),
        fs::path(Worker).replace_filename("gpubounds-passes.so")})
    Key += to_string(
        fs::last_write_time(Tool, Ignored).time_since_epoch().count());
  if (auto Known = decodeCompanionReply(Cache.get(Key).value_or("")))
    return *Known;

  auto Deadline = steady_clock::now() + LongestWait;
  Child Maker;
  std::string Answer;
  if (!Maker.start({Worker}, /*IsQuiet=*/true) &&
      sendMessage(Maker.socket(), encode(Request), LongestWaitMs))
    Answer = receiveMessage(Maker.socket(), LongestWaitMs).value_or("");
  auto Passing = [](const std::string &Why) {
    return CompanionReply{"", {}, 0, Why, /*IsLasting=*/false};
  };
  // It is cached, or each run would wait as long. But no object may keep it.
  if (Answer.empty() && steady_clock::now() >= Deadline) {
    CompanionReply Late =
        Passing("it took over " + to_string(LongestWait.count()) +
                " s to lift; empty the cache to try again");
    Cache.put(Key, encode(Late));
    return Late;
  }
  std::optional<CompanionReply> Reply = decodeCompanionReply(Answer);
  if (!Reply)
    return Passing(Worker + " did not start, or failed");
  if (Reply->IsLasting)
    Cache.put(Key, Answer);
  return *Reply;
}

// Each text of a list follows its size, so that a search reads little. Cubins
// stand as they are, for gpubounds report.
void addToList(std::string &List, const CompanionRequest &Request,
               const CompanionReply &Reply) {
  for (const std::string &Text :
       {Request.key(), encodeWith("", Reply), Reply.Cubin}) {
    uint64_t Size = Text.size();
    List.append(reinterpret_cast<const char *>(&Size), sizeof Size) += Text;
  }
}

std::optional<CompanionReply> findInList(std::string_view List,
                                         const CompanionRequest &Request) {
  auto Take = [&] {
    uint64_t Size = 0;
    List.remove_prefix(List.copy(reinterpret_cast<char *>(&Size), sizeof Size));
    std::string_view Text = List.substr(0, Size);
    List.remove_prefix(Text.size());
    return Text;
  };
  for (std::string Wanted = Request.key(); !List.empty();) {
    std::string_view Key = Take(), Reply = Take(), Cubin = Take();
    if (Key == Wanted)
      return decodeWith(Cubin, Reply);
  }
  return std::nullopt;
}

} // namespace gpubounds
