#include "Support/DiskCache.h"
#include "Support/Hash.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

namespace gpubounds {

/// A file holds the whole key, so that no other key can be mistaken for it.
static std::string headerOf(const std::string &Key) {
  return "gpubounds cache 1, " GPUBOUNDS_VERSION "\n" +
         std::to_string(Key.size()) + "\n" + Key;
}

static std::string checksumOf(std::string_view Content) {
  uint64_t Sum = hash(Content);
  return {reinterpret_cast<const char *>(&Sum), sizeof Sum};
}

DiskCache::DiskCache(const std::string &Root, const char *Part,
                     uint64_t MostBytes)
    : MostBytes(MostBytes) {
  const char *Shared = secure_getenv("XDG_CACHE_HOME"),
             *Home = secure_getenv("HOME");
  std::string Base = !Root.empty()       ? Root
                     : Shared && *Shared ? Shared + std::string("/gpubounds")
                     : Home && *Home ? Home + std::string("/.cache/gpubounds")
                                     : "";
  std::error_code Ignored;
  if (!Base.empty() && MostBytes)
    Folder = fs::absolute(Base, Ignored) / Part;
}

/// It holds proofs and code, which others must not be able to plant.
bool DiskCache::isPrivate() const {
  struct stat Status = {};
  return stat(Folder.c_str(), &Status) == 0 && Status.st_uid == geteuid() &&
         !(Status.st_mode & (S_IWGRP | S_IWOTH));
}

std::string DiskCache::pathOf(const std::string &Key) const {
  return Folder + "/" + std::to_string(hash(headerOf(Key))) + ".entry";
}

std::optional<std::string> DiskCache::get(const std::string &Key) const {
  std::string Path = pathOf(Key), Header = headerOf(Key);
  std::error_code Failure;
  if (!isPrivate() || fs::file_size(Path, Failure) > MostBytes || Failure)
    return std::nullopt;
  std::ostringstream Read;
  Read << std::ifstream(Path, std::ios::binary).rdbuf();
  std::string Content = Read.str();
  size_t End = Content.size() - sizeof(uint64_t);
  if (Content.size() < Header.size() + sizeof(uint64_t) ||
      Content.compare(0, Header.size(), Header) != 0 ||
      Content.substr(End) != checksumOf({Content.data(), End}))
    return std::nullopt;
  fs::last_write_time(Path, fs::file_time_type::clock::now(), Failure);
  return Content.substr(Header.size(), End - Header.size());
}

void DiskCache::put(const std::string &Key, const std::string &Value) const {
  std::string Content = headerOf(Key) + Value;
  Content += checksumOf(Content);
  // To write past that limit would raise a signal.
  rlimit Largest{};
  if (Folder.empty() || Content.size() > MostBytes ||
      getrlimit(RLIMIT_FSIZE, &Largest) != 0 ||
      Content.size() > Largest.rlim_cur)
    return;
  std::error_code Ignored;
  fs::create_directories(fs::path(Folder).parent_path(), Ignored);
  mkdir(Folder.c_str(), S_IRWXU);
  std::string Draft = Folder + "/draft-XXXXXX";
  int File = isPrivate() ? mkostemp(Draft.data(), O_CLOEXEC) : -1;
  if (File < 0)
    return;
  bool IsWhole =
      write(File, Content.data(), Content.size()) == ssize_t(Content.size());
  if (close(File) != 0 || !IsWhole ||
      rename(Draft.c_str(), pathOf(Key).c_str()) != 0)
    unlink(Draft.c_str());
  trim();
}

/// Removes the files that were used longest ago, and only its own.
void DiskCache::trim() const {
  constexpr uint64_t DiskBlock = 4096;
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> Files;
  uint64_t Total = 0;
  std::error_code Failure, Gone;
  for (fs::directory_iterator It(Folder, Failure), End; !Failure && It != End;
       It.increment(Failure)) {
    uint64_t Bytes = std::max<uint64_t>(It->file_size(Gone), DiskBlock);
    if (Gone || (It->path().extension() != ".entry" &&
                 It->path().filename().string().rfind("draft-", 0) != 0))
      continue;
    Files.emplace_back(It->last_write_time(Gone), Bytes, It->path());
    Total += Bytes;
  }
  std::sort(Files.begin(), Files.end());
  for (const auto &[Used, Bytes, Path] : Files)
    if (Total > MostBytes) {
      fs::remove(Path, Gone);
      Total -= Bytes;
    }
}

} // namespace gpubounds
