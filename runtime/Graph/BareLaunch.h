#ifndef TORNADO_RUNTIME_GRAPH_BARELAUNCH_H
#define TORNADO_RUNTIME_GRAPH_BARELAUNCH_H

#include "Graph/PreparedLaunch.h"
#include "Support/Failure.h"

namespace tornado {

/// A launch outside any plan. Its members need the device locked.
class BareLaunch : public PreparedLaunch {
public:
  using PreparedLaunch::PreparedLaunch;

  bool fits(const abi::U64 *values) const {
    return PreparedLaunch::fits(values, table(), isSteady());
  }

  /// Throws Failure only while the host can still run the loop instead.
  void launch(const abi::U64 *values, abi::U64 *results);

  /// For a loop whose data does not fit. The device must not be locked.
  void launchInBatches(const LaunchContext &context, const NoRoom &lack,
                       const abi::U64 *values, abi::U64 *results);

private:
  /// Brings back what the loop needs in host memory, if it uses no mirrors.
  void vacateMirrors() const;
  void leaveSharedMappings() const;
  MirrorTable &table() const { return MirrorTable::of(device); }
  /// Whether a launch needs nothing but the bytecode of the last one.
  bool isSteady() const {
    return steadyEpoch == table().epoch && thread == std::this_thread::get_id();
  }
  void attempt(const abi::U64 *values, abi::U64 *results);

  /// The table's epoch, if the last launch left it unchanged.
  std::uint64_t steadyEpoch = 0;
  std::thread::id thread;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_BARELAUNCH_H
