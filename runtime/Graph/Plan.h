// Everything that has been worked out for a loop with given sizes and
// addresses. A time-step loop meets the same few again and again.

#ifndef TORNADO_RUNTIME_GRAPH_PLAN_H
#define TORNADO_RUNTIME_GRAPH_PLAN_H

#include "Graph/KernelCache.h"
#include "Graph/LaunchRecord.h"

namespace tornado {

class Plan {
public:
  /// Finds the footprint and checks it. The device must not be locked, since
  /// an inspector may need data that it holds.
  Plan(const abi::Loop &loop, const abi::U64 *values, DeviceDriver &device);
  Plan(const Plan &) = delete;
  Plan &operator=(const Plan &) = delete;

  /// The other members need the device locked.
  void build(KernelCache &kernels);

  /// Whether the plan is right for a call with these values.
  bool fits(const abi::U64 *values) const;

  /// Whether a launch needs nothing but the bytecode of the last one.
  bool isSteady() const;

  /// Throws Failure only while the host can still run the loop instead.
  void launch(const abi::U64 *values, abi::U64 *results);

private:
  void compile();
  void commit();

  void noteUse();

  DeviceDriver &device;
  const std::vector<abi::U64> shape;
  const LoopCall call;
  LaunchRecord record;
  const abi::Variant *variant = nullptr;

  /// An extent was found by looking at the data or at the table of ranges.
  bool dependsOnData = false;
  /// What the inspector read, and the version that it had.
  std::vector<std::pair<Range, std::uint64_t>> steering;

  Program program;
  /// The table's epoch, if the last launch left it unchanged.
  std::uint64_t steadyEpoch = 0;
  std::thread::id thread;
  std::vector<Mirror *> written;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_PLAN_H
