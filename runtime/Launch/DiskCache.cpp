#include "Launch/DiskCache.h"

#include "Support/Failure.h"

#include <algorithm>
#include <cstdio>
#include <iomanip>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tornado {
namespace {

namespace fs = std::filesystem;

/// A folder that the user names may hold other files too.
constexpr std::string_view extension = ".tornado-kernel";
constexpr int hashDigits = 16;

std::string hashOf(std::string_view text) {
  return concat(std::hex, std::setfill('0'), std::setw(hashDigits),
                std::hash<std::string_view>()(text));
}

struct Descriptor {
  explicit Descriptor(int number) : number(number) {}
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;

  const int number;
};

/// A write past this limit would end the process.
bool mayWrite(std::uint64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

} // namespace

fs::path DiskCache::pathOf(const std::string &key) const {
  return folder / concat(hashOf(key), extension);
}

bool DiskCache::isWritable() const {
  std::error_code error;
  if (fs::create_directories(folder, error))
    fs::permissions(folder, fs::perms::owner_all, error);
  return fs::is_directory(folder, error) && access(folder.c_str(), W_OK) == 0;
}

std::optional<std::string> DiskCache::load(const std::string &key) const {
  const Descriptor file(open(pathOf(key).c_str(),
                             O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH) ||
      status.st_size <= hashDigits ||
      std::cmp_greater(status.st_size, maxBytes))
    return std::nullopt;
  std::string contents(status.st_size, '\0');
  if (read(file.number, contents.data(), contents.size()) != status.st_size)
    return std::nullopt;
  const std::string_view rest = std::string_view(contents).substr(hashDigits);
  if (!contents.starts_with(hashOf(rest)) || !rest.starts_with(key + '\0'))
    return std::nullopt;
  futimens(file.number, nullptr);
  return std::string(rest.substr(key.size() + 1));
}

void DiskCache::store(const std::string &key, const std::string &value) const {
  const std::string rest = key + '\0' + value, contents = hashOf(rest) + rest;
  if (!mayWrite(contents.size()))
    return;
  // Others see the file only once it is whole.
  std::string draft = folder / concat("draft-XXXXXX", extension);
  const Descriptor file(
      mkostemps(draft.data(), static_cast<int>(extension.size()), O_CLOEXEC));
  if (file.number < 0)
    return;
  if (write(file.number, contents.data(), contents.size()) !=
          std::ssize(contents) ||
      std::rename(draft.c_str(), pathOf(key).c_str()) != 0)
    unlink(draft.c_str());
  trim();
}

void DiskCache::trim() const {
  struct File {
    std::pair<std::time_t, long> used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    if (struct stat status{}; entry->path().extension() == extension &&
                              lstat(entry->path().c_str(), &status) == 0) {
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       static_cast<std::uint64_t>(status.st_size),
                       entry->path()});
      total += files.back().size;
    }
  std::ranges::sort(files, {}, &File::used);
  for (auto file = files.begin(); total > maxBytes; total -= file++->size)
    unlink(file->path.c_str());
}

} // namespace tornado
