#ifndef TORNADO_RUNTIME_LAUNCH_LAUNCHCACHE_H
#define TORNADO_RUNTIME_LAUNCH_LAUNCHCACHE_H

#include "Launch/PreparedLaunch.h"

#include <unordered_map>

namespace tornado {

struct LoopState;

/// Prepared launches, by their loop and the values that shape them.
class LaunchCache {
public:
  explicit LaunchCache(std::size_t capacity) : capacity(capacity) {}

  /// Null if there is none. Its footprint may be out of date.
  PreparedLaunch *find(const LoopState &state, const abi::Loop &loop,
                       const abi::U64 *values);

  /// Replaces one of the same shape. When full, it first drops the half that
  /// was used longest ago. Unless the cache is the state's own, it keeps the
  /// state's kernels, though the loop's library may be unloaded.
  void add(const LoopState &state, std::unique_ptr<PreparedLaunch> launch);
  bool isFull() const { return entries.size() >= capacity; }

  /// Drops those that none of the last `keptRounds` rounds has used.
  void startRound(std::uint64_t keptRounds);
  void clear();

private:
  struct Entry {
    const LoopState *state = nullptr;
    std::shared_ptr<const LoopState> share;
    std::unique_ptr<PreparedLaunch> launch;
    std::uint64_t lastUse = 0, lastRound = 0;
  };

  template <typename Matches>
  void dropIf(Matches matches);

  std::size_t capacity;
  /// By a hash of the loop and the shape.
  std::unordered_map<std::uint64_t, Entry> entries;
  /// Spares a loop that repeats itself the hash.
  Entry *latest = nullptr;
  std::uint64_t uses = 0, round = 0;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_LAUNCHCACHE_H
