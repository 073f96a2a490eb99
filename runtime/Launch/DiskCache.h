// Built kernels, kept from one run to the next. Several processes may share a
// folder. Whatever goes wrong with it only costs a build.

#ifndef TORNADO_RUNTIME_LAUNCH_DISKCACHE_H
#define TORNADO_RUNTIME_LAUNCH_DISKCACHE_H

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace tornado {

/// A file holds a checksum of the rest, its whole key, a zero byte and a value.
class DiskCache {
public:
  explicit DiskCache(std::filesystem::path folder,
                     std::uint64_t maxBytes = 1 << 30)
      : folder(std::move(folder)), maxBytes(maxBytes) {}

  /// Makes the folder, and says whether anything can be stored there.
  bool isWritable() const;

  /// Nothing if the file is missing or damaged, or another user may have
  /// written it.
  std::optional<std::string> load(const std::string &key) const;
  /// Those that were used longest ago make way.
  void store(const std::string &key, const std::string &value) const;

private:
  std::filesystem::path pathOf(const std::string &key) const;
  void trim() const;

  std::filesystem::path folder;
  std::uint64_t maxBytes;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_DISKCACHE_H
