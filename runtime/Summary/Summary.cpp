#include "Summary/Summary.h"

#include "Abi/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Support/Failure.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

namespace tornado::summary {

using Clock = std::chrono::steady_clock;
using Times = std::array<Clock::duration, 4>;

/// It holds text, since a loop's library may be unloaded.
struct Line {
  std::string title;
  bool isLoop = false;
  Times times{};
  std::array<std::uint64_t, 7> counts{};
  std::vector<std::string> remarks = {};

  std::uint64_t operator[](Count what) const {
    return counts[static_cast<std::size_t>(what)];
  }
  Clock::duration total() const {
    return std::reduce(times.begin(), times.end());
  }
};

namespace {

/// A statement that moves less than this gets no line of its own.
constexpr std::uint64_t largeCopy = 64 << 10;

const Clock::time_point processStart = Clock::now();

std::string describeTimes(const Times &times, const std::string &title) {
  std::string text;
  for (const Clock::duration time : times)
    text += concat(std::fixed, std::setprecision(1), std::setw(10),
                   std::chrono::duration<double, std::milli>(time).count());
  return text + "  " + title + "\n";
}

std::string describe(const Line &line) {
  constexpr std::array labels{"launches",
                              "runs left to the host",
                              "surveys of addresses",
                              "iterations replayed on the host",
                              "bytes in",
                              "bytes out",
                              "bytes outdated on the device"};
  std::string counts;
  for (std::size_t index = 0; index < labels.size(); ++index)
    if (line.counts[index])
      counts += concat(counts.empty() ? "" : "; ", labels[index], ": ",
                       line.counts[index]);
  const std::string indent(44, ' ');
  std::string text = describeTimes(line.times, line.title);
  if (!counts.empty())
    text += indent + counts + "\n";
  for (const std::string &remark : line.remarks)
    text += indent + remark + "\n";
  return text;
}

void addTimes(Times &sums, const Times &times) {
  std::ranges::transform(sums, times, sums.begin(), std::plus());
}

class Table {
public:
  Line &lineOf(const std::string &title, bool isLoop) {
    return lines.try_emplace(title, Line{title, isLoop}).first->second;
  }

  std::string print() const {
    std::vector<const Line *> shown;
    Line rest{"other host code"}, all;
    for (const auto &[title, line] : lines) {
      addTimes(all.times, line.times);
      if (line.isLoop ||
          line[Count::BytesOut] + line[Count::Outdated] >= largeCopy)
        shown.push_back(&line);
      else
        addTimes(rest.times, line.times);
    }
    const Times own{{{},
                     {},
                     {},
                     std::max(Clock::now() - processStart - all.total(),
                              Clock::duration())}};
    addTimes(rest.times, own);
    addTimes(all.times, own);
    std::ranges::sort(shown, std::greater(), &Line::total);
    std::string text = "tornado: summary, in milliseconds\n"
                       "    kernel      copy     build      host\n";
    for (const Line *line : shown)
      text += describe(*line);
    const std::chrono::duration<double, std::milli> wall = all.total();
    return text + describe(rest) +
           describeTimes(all.times, concat("in all ", std::fixed,
                                           std::setprecision(1), wall.count()));
  }

  std::mutex mutex;

private:
  std::map<std::string, Line> lines;
};

/// Never destroyed, since other threads may launch during exit.
Table &table() {
  static Table *const only = [] {
    std::atexit([] {
      if (isForkedFromDriverUser())
        return;
      const std::scoped_lock lock(table().mutex);
      printDiagnostic(table().print());
    });
    return new Table;
  }();
  return *only;
}

thread_local Charge::Cell current{};
thread_local Clock::time_point since;

Line *lineOf(const std::string &title, bool isLoop) {
  const std::scoped_lock lock(table().mutex);
  return &table().lineOf(title, isLoop);
}

Line *lineOf(const abi::Loop &loop) {
  return lineOf(concat(describeLoop(loop), loop.isFused ? ", fused" : "",
                       loop.bodyLocation ? ", with its first access at " : "",
                       loop.bodyLocation ? loop.bodyLocation : ""),
                /*isLoop=*/true);
}

Charge::Cell turnTo(Charge::Cell next) {
  const std::scoped_lock lock(table().mutex);
  const Clock::time_point now = Clock::now();
  if (current.line)
    current.line->times[static_cast<std::size_t>(current.column)] +=
        now - since;
  since = now;
  return std::exchange(current, next);
}

} // namespace

Charge::Charge(Column column, const abi::Loop *loop) : isActive(isWanted()) {
  if (!isActive)
    return;
  Line *line = loop ? lineOf(*loop) : current.line;
  outer =
      turnTo({line ? line : lineOf("the runtime", /*isLoop=*/true), column});
}

Charge::Charge(const char *site) : isActive(isWanted()) {
  if (isActive)
    outer = turnTo(
        {site || !current.line
             ? lineOf(concat("host code at ", site ? site : "an unknown line"),
                      /*isLoop=*/false)
             : current.line,
         Column::Copy});
}

Charge::~Charge() {
  if (isActive)
    turnTo(outer);
}

void count(Count what, std::uint64_t amount) {
  if (!current.line)
    return;
  const std::scoped_lock lock(table().mutex);
  current.line->counts[static_cast<std::size_t>(what)] += amount;
}

void remark(const std::string &text) {
  if (!current.line)
    return;
  const std::scoped_lock lock(table().mutex);
  if (!std::ranges::count(current.line->remarks, text))
    current.line->remarks.push_back(text);
}

void runOnHost(const abi::Loop *loop) {
  if (loop ? isWanted() : current.line != nullptr)
    turnTo({loop ? lineOf(*loop) : nullptr, Column::Host});
}

} // namespace tornado::summary
