#include "Bytecode/WriteLog.h"
#include "Bytecode/Interpreter.h"
#include "FakeDevice.h"

#include <gtest/gtest.h>

#include <random>

namespace tornado {
namespace {

// NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
std::mt19937 generator(1);

std::uint64_t below(std::uint64_t limit) { return generator() % limit; }

TEST(StridedRanges, VisitTheirOwnBytesInAWindow) {
  for (int round = 0; round < 2000; ++round) {
    const Range first{100, 101 + below(4)};
    const StridedRange::Axis a{below(9), 1 + below(4)},
        b{below(60), 1 + below(4)};
    const std::optional<StridedRange> runs = StridedRange::of(first, {a, b});
    if (!runs)
      continue;
    const std::uint64_t begin = 90 + below(100);
    const Range window{begin, begin + 1 + below(100)};
    RangeSet expected, visited;
    for (std::uint64_t point = 0; point < a.count * b.count; ++point) {
      const std::uint64_t shift =
          point % a.count * a.stride + point / a.count * b.stride;
      expected.add(window.intersect({first.begin + shift, first.end + shift}));
    }
    runs->forEachRun(window, [&](Range run) { visited.add(run); });
    ASSERT_TRUE(std::ranges::equal(visited, expected));
  }
}

/// Launches, write-backs and another thread's writes in any order, on one
/// buffer. The other thread has some of the bytes of the lower half.
class WriteLogs : public testing::Test {
protected:
  static constexpr std::uint64_t size = 1024;

  static bool isOthers(std::uint64_t at) {
    return at < size / 2 && at % 4 == 1;
  }

  Range rangeOf(std::uint64_t begin, std::uint64_t end) const {
    return {base + begin, base + end};
  }
  Extent extentOf(Range range) const { return {0, range.begin - base, range}; }
  Range anyRange(std::uint64_t least = 0) const {
    const std::uint64_t begin = least + below(size - least);
    return rangeOf(begin, begin + 1 + below(size - begin));
  }

  void run(Program &program) {
    program.seal();
    Interpreter::of(device).run(program);
  }

  void launch(const Writes &writes, Range hull,
              const std::function<bool(std::uint64_t)> &isWritten) {
    Program program{.resident = {&buffer}};
    log.expect(writes);
    if (writes.overwritten.empty())
      for (const Range part : valid.missing(hull))
        log.appendUpload(program, Opcode::TransferHostToDeviceOnce,
                         extentOf(part));
    for (const Range part : log.lackingBaselines(writes))
      log.appendBaseline(program, extentOf(part));
    run(program);
    for (std::uint64_t at = hull.begin - base; at < hull.end - base; ++at)
      if (isWritten(at))
        FakeDevice::pointer<unsigned char>({true, buffer.get()})[at] =
            expected[at] = below(3);
    log.note(writes);
    valid.add(hull);
    if (writes.readWhole.empty())
      dirty.add(hull);
  }

  void launchStrided() {
    const std::uint64_t begin = below(size / 8) * 4 + 2, width = 1 + below(3);
    const StridedRange runs =
        StridedRange::of(rangeOf(begin, begin + width), {{8, 2 + below(60)}})
            .value_or(StridedRange());
    launch({.strided = {runs}, .narrow = {runs.hull()}}, runs.hull(),
           [&](std::uint64_t at) { return (at - begin) % 8 < width; });
  }

  void launchOnWords() {
    const Range hull = alignOutwards(anyRange(), 4);
    const std::uint64_t period = 2 + below(5);
    launch({.uncertain = {hull}}, hull, [&](std::uint64_t at) {
      return !isOthers(at / 4 * 4 + 1) && at / 4 % period == 0;
    });
  }

  void writeBack(Range range) {
    Program program{.resident = {&buffer}};
    for (const Range part : dirty.within(range))
      log.appendWriteBack(program, extentOf(part), part.begin);
    run(program);
    for (const Range part : dirty.within(range))
      log.noteWriteBack(part);
    dirty.remove(range);
    for (std::uint64_t at = range.begin - base; at < range.end - base; ++at)
      ASSERT_EQ(host[at], expected[at]) << "at " << at;
  }

  void step(unsigned kinds) {
    const Range any = anyRange(), own = anyRange(size / 2);
    switch (below(kinds)) {
    case 0:
      return launchStrided();
    case 1:
      for (std::uint64_t at = 0; at < size; ++at)
        if (isOthers(at))
          host[at] = ++expected[at];
      return;
    case 2:
      return launch({.uncertain = {any}, .narrow = {any}}, any,
                    [](std::uint64_t at) { return !isOthers(at) && below(2); });
    case 3:
      return launch({.overwritten = {own}}, own,
                    [](std::uint64_t) { return true; });
    case 4:
      return launch({.readWhole = {own}}, own,
                    [](std::uint64_t) { return false; });
    case 5:
      return writeBack(any);
    case 6:
      return launchOnWords();
    default:
      writeBack(any);
      valid.remove(any);
      host[any.begin - base] = ++expected[any.begin - base];
    }
  }

  FakeDevice device;
  std::unique_ptr<Buffer> buffer = device.allocate(size);
  std::vector<unsigned char> host = std::vector<unsigned char>(size),
                             expected = host;
  const std::uint64_t base = hostAddress(host.data());
  WriteLog log;
  RangeSet valid, dirty;
};

TEST_F(WriteLogs, StoreWhatLoopsWroteAndNothingElse) {
  for (int round = 0; round < 100 && !HasFailure(); ++round) {
    // Some rounds have more strided ranges than a log keeps.
    const bool isStrided = round % 10 == 0;
    for (int count = 0; count < (isStrided ? 200 : 40); ++count)
      step(isStrided ? 2 : 8);
    writeBack(rangeOf(0, size));
    valid = {};
    log.discard(rangeOf(0, size));
  }
}

} // namespace
} // namespace tornado
