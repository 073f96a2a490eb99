#include "Launch/BatchSplit.h"

#include "Launch/Inspection.h"

#include <numeric>

namespace tornado {
namespace {

/// Batches that start at multiples of this keep vector accesses aligned.
constexpr std::int64_t granule = 64;

/// A batch needs what it really touches, not all that is safe to copy.
HostMemory inspectedMemory() {
  return {.beforeInspector = threadHostMemory.beforeInspector,
          .beforeStore = threadHostMemory.beforeStore};
}

std::uint64_t bytesWithin(const std::vector<Range> &ranges, Range array) {
  std::uint64_t total = 0;
  for (const Range range : ranges)
    total += range.intersect(array).size();
  return total;
}

class Splitter {
public:
  Splitter(const PreparedLaunch &launch, BatchLimits limits, Split &split)
      : launch(launch), loop(launch.call.loop), limits(limits), split(split) {
    this->limits.window =
        std::min(limits.window, launch.device.info.maxAllocation / 2);
  }

  void run() {
    checkKind();
    chooseDimension();
    const std::uint64_t room = limits.budget - checkWholeArrays();
    const std::uint64_t splitRoots = std::max<std::int64_t>(
        std::ranges::count_if(launch.record.memory.roots,
                              [&](Range root) {
                                return !root.empty() &&
                                       !overlapsAny(split.wholeArrays, root);
                              }),
        1);
    for (unsigned depth = limits.depth;; depth = 1) {
      window = std::clamp<std::uint64_t>(room / depth / splitRoots, 1,
                                         limits.window);
      // Far more batches than that mean that an array hardly shrinks.
      maxBatches = 1024 + 64 * ceilDivide(totalSize(launch.placed), window);
      try {
        split.batches.clear();
        divide(launch.call.box());
        break;
      } catch (const CannotSplit &) {
        if (depth == 1 || window == limits.window)
          throw;
      }
    }
    sizeSlots(room);
  }

private:
  /// The access that touches most of an array.
  const char *nameOf(Range array) const {
    return loop
        .accesses[std::ranges::max_element(launch.footprint.accesses, {},
                                           [&](const AccessFootprint &access) {
                                             return access.range
                                                 .intersect(array)
                                                 .size();
                                           }) -
                  launch.footprint.accesses.begin()]
        .name;
  }

  void checkKind() const {
    if (loop.isThreadLevel)
      throw CannotSplit("it is a thread-level task");
    if (!launch.onDevice.empty())
      throw CannotSplit("some of its data is on the device already");
    if (loop.hasScan)
      throw CannotSplit("it has a running total");
    if (!launch.phases.empty())
      throw CannotSplit("its iterations depend on one of them");
    if (launch.footprint.omitsReads)
      throw CannotSplit("its indices are data");
    if (loop.hasAtomics || launch.record.mayAbandon())
      throw CannotSplit(loop.hasAtomics ? "it has atomic operations"
                                        : "it may have to be taken back");
    if (loop.print)
      throw CannotSplit("it calls printf");
    for (const abi::Access &access : loop.accesses)
      if (access.root == abi::none)
        throw CannotSplit(
            concat("it reaches ", access.name, " through pointers in data"));
  }

  /// The arrays of which a quarter of a dimension touches most.
  std::vector<Range> wholeAlong(abi::U32 dimension) const {
    Box box = launch.call.box();
    box[dimension].high /= 4;
    const std::vector<Range> touched = Batch(launch, box).windows;
    std::vector<Range> whole = launch.placed;
    std::erase_if(whole, [&](Range array) {
      return bytesWithin(touched, array) <= array.size() / 4 * 3;
    });
    return whole;
  }

  /// The outermost of those that leave least whole goes first.
  void chooseDimension() {
    order.resize(loop.dimensions);
    std::iota(order.begin(), order.end(), 0);
    const bool keepsOrder = loop.resultSlots && loop.combinesInOrder;
    split.wholeArrays = launch.placed;
    abi::U32 best = 0;
    for (const abi::U32 dimension : order) {
      if (launch.call.counts[dimension] == 1)
        continue;
      if (std::vector<Range> whole = wholeAlong(dimension);
          totalSize(whole) < totalSize(split.wholeArrays)) {
        split.wholeArrays = std::move(whole);
        best = dimension;
      }
      if (keepsOrder || split.wholeArrays.empty())
        break;
    }
    std::rotate(order.begin(), order.begin() + best, order.begin() + best + 1);
  }

  std::uint64_t checkWholeArrays() const {
    const std::vector<Range> &whole = split.wholeArrays;
    if (whole.empty())
      return 0;
    const Range largest = std::ranges::max(whole, {}, &Range::size);
    if (whole.size() == launch.placed.size() ||
        totalSize(whole) >= limits.budget ||
        largest.size() > launch.device.info.maxAllocation)
      throw CannotSplit(concat("every batch would need most of ",
                               nameOf(largest), " (", largest.size(),
                               " bytes)"));
    return totalSize(whole);
  }

  void divide(const Box &box) {
    auto batch = std::make_unique<Batch>(launch, box);
    std::erase_if(batch->windows, [&](Range range) {
      return overlapsAny(split.wholeArrays, range);
    });
    const Range largest =
        batch->windows.empty()
            ? Range{}
            : std::ranges::max(batch->windows, {}, &Range::size);
    if (largest.size() <= window) {
      split.batches.push_back(std::move(batch));
      return;
    }
    const auto dimension = std::ranges::find_if(
        order, [&](abi::U32 next) { return !box[next].isPoint(); });
    if (dimension == order.end() || split.batches.size() > maxBatches)
      throw CannotSplit(concat(dimension == order.end()
                                   ? "one iteration needs "
                                   : "a few iterations need ",
                               largest.size(), " bytes of ", nameOf(largest),
                               ", and a batch holds ", window));
    // A little is left over for halos.
    const Wide count = batch->call.counts[*dimension];
    auto step = static_cast<std::int64_t>(
        std::max<Wide>(count * (window - window / 32) / largest.size(), 1));
    if (step > 4 * granule)
      step = step / granule * granule;
    Box part = box;
    for (Interval &counter = part[*dimension];
         counter.low <= box[*dimension].high; counter.low += step) {
      counter.high = std::min(counter.low + step - 1, box[*dimension].high);
      divide(part);
    }
  }

  void sizeSlots(std::uint64_t room) {
    std::vector<std::uint64_t> &sizes = split.slotSizes;
    for (const auto &batch : split.batches) {
      sizes.resize(std::max(sizes.size(), batch->windows.size()));
      for (std::size_t slot = 0; slot < batch->windows.size(); ++slot)
        sizes[slot] = std::max(sizes[slot], batch->windows[slot].size());
    }
    const std::uint64_t each = std::reduce(sizes.begin(), sizes.end());
    split.depth = std::clamp<std::uint64_t>(
        room / std::max<std::uint64_t>(each, 1), 1, limits.depth);
  }

  const PreparedLaunch &launch;
  const abi::Loop &loop;
  BatchLimits limits;
  Split &split;
  /// The dimensions, in the order in which they are divided.
  std::vector<abi::U32> order;
  std::uint64_t window = 0, maxBatches = 0;
};

} // namespace

Batch::Batch(const PreparedLaunch &whole, const Box &box)
    : call(whole.call, box), footprint(inspect(call, inspectedMemory())),
      record{call, {}} {
  for (std::size_t index = 0; index < footprint.accesses.size(); ++index) {
    Range &range = footprint.accesses[index].range;
    range = range.intersect(whole.footprint.accesses[index].range);
  }
  footprint.mayHaveTrapped |= whole.footprint.mayHaveTrapped;
  record.memory = MemoryUse(call, footprint);
  record.placement = Placement::Resident;
  windows = record.memory.placed();
}

Split::Split(const PreparedLaunch &launch, BatchLimits limits) {
  Splitter(launch, limits, *this).run();
}

} // namespace tornado
