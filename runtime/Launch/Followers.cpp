#include "Launch/Followers.h"

#include "Launch/Attempts.h"
#include "Launch/LoopState.h"
#include "Launch/Offload.h"
#include "Launch/ThreadMemory.h"
#include "Residency/State.h"
#include "Support/Offload.h"

namespace tornado {
namespace {

/// How many of a GPU's threads it takes to keep up with one core.
constexpr std::uint64_t threadsPerCore = 128;
constexpr unsigned maxRefusals = 24;

/// What a run on the host costs, and what moving to the device does.
struct Stakes {
  std::uint64_t toStay = 0, toMove = 0;
};

/// Nothing if the host lacks nothing, and would outdate nothing.
std::optional<Stakes> weigh(const LoopCall &call) {
  Stakes stakes;
  for (const RootUse &root : estimateUse(call)) {
    const auto [valid, dirty] = residency::presenceOf(root.range);
    // Each of its runs would leave another scrap of results on the device.
    if (root.isWritten && valid == 0 && call.work() < launchCost)
      return std::nullopt;
    const std::uint64_t moved = dirty + (root.isWritten ? valid : 0),
                        lacking = root.range.size() - valid;
    stakes.toStay += moved ? 2 * launchCost + moved / bytesPerUnit : 0;
    stakes.toMove += lacking / bytesPerUnit * (root.isWritten ? 2 : 1);
  }
  if (stakes.toStay == 0)
    return std::nullopt;
  stakes.toStay += call.work();
  return stakes;
}

class FollowerMemory final : public ThreadMemory {
public:
  explicit FollowerMemory(std::uint64_t hostCost) : hostCost(hostCost) {}

  void admit(PreparedLaunch &launch) override {
    if (launch.sharing == Sharing::Shared)
      throw Failure("its updates would come in another order");
    for (const ScheduledKernel &kernel : launch.record.kernels) {
      const Size3 &size = kernel.geometry.groupSize;
      if (!(kernel.launch->flags & abi::Combines) &&
          launch.call.work() /
                  (kernel.geometry.groupCount() * size[0] * size[1] * size[2]) >
              hostCost / threadsPerCore)
        throw Failure("it has too few threads");
    }
    ThreadMemory::admit(launch);
  }

  void runBatches(PreparedLaunch &, const abi::U64 *, abi::U64 *) override {
    throw Failure("its data would not stay");
  }

private:
  std::uint64_t hostCost;
};

} // namespace

/// It stays on the host until that has cost as much as its copies and the build
/// of its kernels will, and twice as long after each attempt in vain.
bool follow(const abi::Loop &loop, const abi::U64 *values, abi::U64 *results) {
  if (!residency::holdsCopies() || residency::context() ||
      Options::get().verify ||
      offloadMode(/*isInstrumented=*/false) == Offload::Never)
    return false;
  if (isSettled(loop))
    return true;
  LoopState &state = LoopState::of(loop);
  try {
    const std::optional<Stakes> stakes = weigh(LoopCall(loop, values));
    if (!stakes)
      return false;
    const unsigned refusals = std::min(state.refusals.load(), maxRefusals);
    const std::uint64_t setUp = !state.hasRun || refusals ? largeWork : 0;
    if ((state.forgone += stakes->toStay) >> refusals < stakes->toMove + setUp)
      return false;
    state.forgone = 0;
    FollowerMemory memory(stakes->toStay);
    const bool ran =
        attemptLaunch(memory, state.launches, loop, values, results);
    state.refusals = 0;
    return ran;
  } catch (const Failure &) {
    ++state.refusals;
  } catch (const std::bad_alloc &) {
    ++state.refusals;
  }
  return false;
}

} // namespace tornado
