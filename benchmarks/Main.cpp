#include "Benchmarks.h"
#include "Contenders.h"
#include "Report.h"
#include "Support/Failure.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iostream>

using namespace tornado;
using namespace tornado::bench;

static constexpr const char *usage = R"(usage: tornado-bench [options]

Times annotated loops against peers: CUDA and its libraries on an NVIDIA GPU,
OpenMP on a CPU. Each result is checked. A time is the median of 15 runs unless
noted, and the ratio is the peer's time over ours: higher is better. A row that
fails is left out, and makes the exit status 1.

  loops        Single loops on resident data, and their geometric mean: triad,
               dot, histogram, transpose, jacobi, blur, gemv, sgemm, sgemm-4001,
               softmax, spmv, nbody, blackScholes, cgUpdate. On a GPU, softmax's
               peer needs a python3 with PyTorch.
  scan         A prefix sum on resident data.
  respelled-*  One of those loops written another way, against our own time for
               the original. Kinds: sgemm, sgemm-bt (B is transposed), gemv,
               transpose, jacobi, softmax, histogram.
  heat         The heat example's time loop, with its copies; 5 runs.
  launch       1000 launches of a tiny loop on resident data. GPU only.
  upload       A 1 GiB std::vector reaching the device. GPU only.
  download     The same coming back. GPU only.
  flatness     1000 launches, averaged over 10^6, against the same over the
               first 10^5; 3 runs, or one on a CPU. Also the most that resident
               memory grew between those two points.
  plan-graph   200 small dependent kernels, withCUDAGraph against without; 101
               runs. Every plan-* is GPU only.
  plan-streams Four chains of a 256 MiB upload, a kernel of about as long and a
               download, withIntraPlanConcurrency against without.
  plan-copies  The same with kernels that take next to no time.
  plan-staged  Four such chains of 8 MiB, withStagedTransfers against without.
  plan-batch   A 16 GiB triad under a 1 GB limit, against copying as many bytes
               from pinned memory; 5 runs.
  host-*       An ordinary loop in a function that has other data on the device,
               against the same source built by clang++; 101 runs. A device that
               shares the host's memory holds no data, and the row says so.
               Kinds: map, sum, stencil, gather, histogram, chase, libm, call.

  --backend ptx|opencl Load only that driver. The default is the runtime's.
  --format text|json   JSON is a list of {name, backend, device, ms, peer,
                       peer_ms, ratio}; the last three are null with no peer.
                       flatness adds memory_growth_bytes; host-* add held_data.
  --filter NAME        Run only this row, or a family such as 'loops' or 'host'.
                       Repeat it to run several.
  --no-peer            Check and time only our side.
  --scale FRACTION     Shrink the data for a quick test, such as by 0.01.
  --help

To choose a device, such as a CPU beside a GPU: tornado --device 0:1 ...
The everyday loops are in tornado-everyday.
)";

static std::string benchmarkNames() {
  std::string names = "loops";
  for (const Benchmark &benchmark : allBenchmarks())
    names += concat(", ", benchmark.name);
  return names;
}

namespace {

struct Settings {
  bool help = false;
  bool json = false;
  bool wantsPeer = true;
  double scale = 1;
  std::string backend;
  std::vector<std::string_view> filters;

  void setFormat(std::string_view value) {
    if (value != "text" && value != "json")
      throw Error(concat("--format is '", value, "'; use text or json"));
    json = value == "json";
  }

  void setBackend(std::string_view value) {
    if (value != "ptx" && value != "opencl")
      throw Error(concat("--backend is '", value, "'; use ptx or opencl"));
    backend = value;
  }

  void addFilter(std::string_view value) {
    if (std::ranges::none_of(allBenchmarks(), [&](const Benchmark &benchmark) {
          return benchmark.matches(value);
        }))
      throw Error(
          concat("--filter is '", value, "'; use one of ", benchmarkNames()));
    filters.push_back(value);
  }

  void setScale(const std::string &value) {
    const char *end = value.data() + value.size();
    const auto [stop, status] = std::from_chars(value.data(), end, scale);
    const bool isInRange = scale > 0 && scale <= 1;
    if (status != std::errc() || stop != end || !isInRange)
      throw Error(concat("--scale is '", value,
                         "'; use a number above 0 and at most 1"));
  }

  bool selects(const Benchmark &benchmark) const {
    return filters.empty() ||
           std::ranges::any_of(filters, [&](std::string_view filter) {
             return benchmark.matches(filter);
           });
  }
};

} // namespace

static Settings parseArguments(std::span<char *> words) {
  Settings settings;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const std::string_view option = word.substr(0, word.find('='));
    const auto takeValue = [&]() -> std::string_view {
      if (option != word)
        return word.substr(option.size() + 1);
      if (++at == words.size())
        throw Error(
            concat(option, " needs a value; see 'tornado-bench --help'"));
      return words[at];
    };
    if (word == "--help" || word == "-h")
      settings.help = true;
    else if (word == "--no-peer")
      settings.wantsPeer = false;
    else if (option == "--backend")
      settings.setBackend(takeValue());
    else if (option == "--format")
      settings.setFormat(takeValue());
    else if (option == "--filter")
      settings.addFilter(takeValue());
    else if (option == "--scale")
      settings.setScale(std::string(takeValue()));
    else
      throw Error(
          concat("unknown option '", word, "'; see 'tornado-bench --help'"));
  }
  return settings;
}

/// Adds the row to the report, or else says why not and returns false.
static bool runBenchmark(const Benchmark &benchmark, const Settings &settings,
                         Report &report) {
  std::string cause;
  try {
    Trial trial(report.target, settings.scale, settings.wantsPeer);
    report.rows.push_back({benchmark.name, benchmark.peerOn(report.target),
                           benchmark.run(trial)});
    return true;
  } catch (const std::bad_alloc &) {
    cause = "out of memory; try a smaller --scale";
  } catch (const std::exception &error) {
    cause = error.what();
  }
  std::cerr << "tornado-bench: error: " << benchmark.name << ": " << cause
            << '\n';
  return false;
}

int main(int count, char **words) try {
  const Settings settings = parseArguments({words + 1, words + count});
  if (settings.help) {
    std::cout << usage;
    return 0;
  }
  if (!settings.backend.empty())
    setenv("TORNADO_BACKEND", settings.backend.c_str(), /*replace=*/1);
  prepareEnvironment();
  const Device device = defaultDevice();
  Report report{.backend = device.backend() == Backend::PTX ? "ptx" : "opencl",
                .target = describeTarget(device)};
  bool succeeded = true;
  for (const Benchmark &benchmark : allBenchmarks()) {
    if (!settings.selects(benchmark))
      continue;
    if (!benchmark.peerOn(report.target).empty())
      succeeded &= runBenchmark(benchmark, settings, report);
    else if (!settings.filters.empty())
      std::cerr << "tornado-bench: warning: " << benchmark.name
                << " needs a GPU, so it is left out\n";
  }
  (settings.json ? printJson : printText)(std::cout, report);
  return succeeded ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << "tornado-bench: error: " << error.what() << '\n';
  return 1;
}
