#include "Verify/Comparison.h"

#include "Support/Failure.h"
#include "Verify/Format.h"

#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

namespace tornado {
namespace {

/// Zero for what is no finite float.
double sizeOf(Format format, std::uint64_t bits) {
  const double value = format.isFloat ? format.valueOf(bits) : 0;
  return std::isfinite(value) ? std::abs(value) : 0;
}

class ArrayComparison {
public:
  ArrayComparison(const PreparedLaunch &launch, const Snapshot &onDevice,
                  const Terms &terms)
      : launch(launch), loop(launch.call.loop), onDevice(onDevice),
        terms(terms) {}

  std::optional<std::string> run() {
    for (auto at = onDevice.findChange(0); at;) {
      std::optional<std::string> complaint;
      std::optional<Range> excused;
      for (abi::U32 access = 0; access < loop.accesses.size && !excused;
           ++access)
        if (const std::optional<Element> element = elementAt(access, *at)) {
          if (agrees(*element))
            excused = element->range;
          else if (!complaint)
            complaint = describe(*element);
        }
      if (!excused && complaint)
        return complaint;
      // What no write can reach belongs to someone else.
      at = onDevice.findChange(excused ? excused->end : *at + 1);
    }
    return std::nullopt;
  }

private:
  struct Element {
    abi::U32 access;
    Range range;
    /// Where its array or row starts, and what the access reaches of that.
    std::uint64_t base;
    Range reach;
    /// The distance between the elements that the access can reach.
    std::uint64_t step;
  };

  Format formatOf(abi::U32 access) const {
    return {loop.accesses[access].width, loop.accesses[access].isFloat};
  }

  std::optional<Element> elementAt(abi::U32 index, std::uint64_t at) const {
    const abi::Access &access = loop.accesses[index];
    if (access.mode == abi::Mode::Read)
      return std::nullopt;
    const AccessFootprint &footprint = launch.footprint.accesses[index];
    Element element{index, {at, at + 1}, 0, footprint.range, 0};
    if (access.root != abi::none)
      element.base = launch.call.rootAddress(access.root);
    else
      for (const auto &[pointer, range] : launch.record.memory.rows)
        if (range.contains(element.range))
          std::tie(element.base, element.reach) = std::pair(pointer, range);
    if (!element.reach.contains(element.range))
      return std::nullopt;

    auto origin = static_cast<std::int64_t>(element.base);
    if (footprint.pattern) {
      if (findCollision(
              *footprint.pattern, {static_cast<std::int64_t>(at), 1, {}}, {},
              [](const Point &, const Point &) { return true; }) == Verdict::No)
        return std::nullopt;
      origin = footprint.pattern->base;
      for (const StridedAccess::Axis &axis : footprint.pattern->axes)
        element.step = std::gcd(element.step, axis.stride);
    }
    element.step = std::max<std::uint64_t>(element.step, access.width);
    const auto step = static_cast<std::int64_t>(element.step);
    const std::uint64_t within =
        ((static_cast<std::int64_t>(at) - origin) % step + step) % step;
    element.range = {at - within, at - within + access.width};
    if (within >= access.width)
      return std::nullopt;
    return element;
  }

  std::uint64_t deviceBits(Range range) const {
    std::uint64_t bits = 0;
    onDevice.read(range, &bits);
    return bits;
  }

  /// The median size of some of the host's elements.
  double scaleOf(const Element &element) {
    constexpr std::uint64_t samples = 1024;
    const auto [known, isNew] =
        scales.try_emplace({element.access, element.base});
    if (!isNew)
      return known->second;
    const Format format = formatOf(element.access);
    const std::uint64_t stride =
        ceilDivide(element.reach.size(), samples * element.step) * element.step;
    std::vector<double> sizes{0};
    for (std::uint64_t at =
             element.reach.begin +
             (element.range.begin - element.reach.begin) % stride;
         at + format.width <= element.reach.end; at += stride)
      if (const double value = format.valueOf(bitsAt({at, at + format.width}));
          std::isfinite(value))
        sizes.push_back(std::abs(value));
    std::ranges::sort(sizes);
    return known->second = sizes[sizes.size() / 2];
  }

  bool agrees(const Element &element) {
    const Format format = formatOf(element.access);
    const abi::Access &access = loop.accesses[element.access];
    const bool isReordered =
        loop.hasScan || access.flags & abi::AlwaysAtomic ||
        (access.mode == abi::Mode::Update && launch.sharing == Sharing::Shared);
    const bool isSum = isReordered || (terms.isRaceFree &&
                                       loop.countNodes.size > loop.dimensions);
    return format.isFloat &&
           format.agree(deviceBits(element.range), bitsAt(element.range),
                        isReordered ? launch.call.iterations : 1,
                        std::max(scaleOf(element), isSum ? terms.largest : 0));
  }

  std::string describe(const Element &element) const {
    const Format format = formatOf(element.access);
    const auto offset =
        static_cast<std::int64_t>(element.range.begin - element.base);
    const abi::Access &access = loop.accesses[element.access];
    return concat(
        "element ", offset / static_cast<std::int64_t>(format.width), " of ",
        access.root == abi::none ? "a row of " : "", access.name,
        format.contrast(deviceBits(element.range), bitsAt(element.range)),
        "\n  written at ", loop.accesses[element.access].location);
  }

  const PreparedLaunch &launch;
  const abi::Loop &loop;
  const Snapshot &onDevice;
  const Terms &terms;
  /// By access and base.
  std::map<std::pair<abi::U32, std::uint64_t>, double> scales;
};

} // namespace

std::uint64_t bitsAt(Range range) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, hostPointer(range.begin), range.size());
  return bits;
}

double findLargestTerm(const PreparedLaunch &launch) {
  double largest = 0;
  for (abi::U32 index = 0; index < launch.call.loop.accesses.size; ++index) {
    const abi::Access &access = launch.call.loop.accesses[index];
    if (!access.isFloat || access.mode == abi::Mode::Write)
      continue;
    const Format format{access.width, true};
    for (const Range range : launch.footprint.rangesOf(index))
      for (std::uint64_t at = range.begin; at + access.width <= range.end;
           at += std::max<std::uint64_t>(access.width, access.period))
        largest =
            std::max(largest, sizeOf(format, bitsAt({at, at + access.width})));
  }
  return std::max(largest, largest * largest);
}

std::optional<std::string> findDifference(const PreparedLaunch &launch,
                                          const Snapshot &onDevice,
                                          const Terms &terms) {
  return ArrayComparison(launch, onDevice, terms).run();
}

std::optional<std::string> findDifference(const PreparedLaunch &launch,
                                          const StoredResult &result,
                                          const Terms &terms) {
  const Format format{result.range.size(), result.isFloat};
  const std::uint64_t onHost = bitsAt(result.range);
  double scale = std::max(terms.largest, sizeOf(format, result.before));
  for (const std::uint64_t partial : terms.partialResults)
    scale = std::max(scale, sizeOf(format, partial));
  if (format.agree(result.onDevice, onHost, launch.call.iterations, scale))
    return std::nullopt;
  return result.name + format.contrast(result.onDevice, onHost);
}

} // namespace tornado
