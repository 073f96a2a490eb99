#include "Benchmarks.h"
#include "Contenders.h"
#include "Report.h"
#include "Support/Failure.h"
#include "common/CommandLine.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

using namespace tornado;
using namespace tornado::bench;

static constexpr const char *purpose =
    R"(Times annotated loops against peers: CUDA and its libraries on an NVIDIA GPU,
OpenMP on a CPU. Each result is checked. A time is the median of 15 runs unless
noted, and the ratio is the peer's time over ours: higher is better. A row that
fails is left out, and makes the exit status 1.)";

static constexpr const char *rows = R"(Rows:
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

JSON is a list of {name, backend, device, ms, peer, peer_ms, ratio}; the last
three are null with no peer. flatness adds memory_growth_bytes; host-* add
held_data.

To choose a device, such as a CPU beside a GPU: tornado --device 0:1 ...
The everyday loops are in tornado-everyday.)";

static std::string benchmarkNames() {
  std::string names = "loops";
  for (const Benchmark &benchmark : allBenchmarks())
    names += concat(", ", benchmark.name);
  return names;
}

namespace {

struct Settings {
  bool hasNoPeer = false;
  double scale = 1;
  std::string backend, format = "text";
  std::vector<std::string> filters;

  bool selects(const Benchmark &benchmark) const {
    return filters.empty() ||
           std::ranges::any_of(filters, [&](std::string_view filter) {
             return benchmark.matches(filter);
           });
  }
};

} // namespace

/// Why no row has that name, or nothing. It takes the row's own spelling.
static std::string findRow(std::string &name) {
  const std::string wanted = CLI::ignore_case(name);
  for (const Benchmark &benchmark : allBenchmarks()) {
    name = benchmark.name;
    if (CLI::ignore_case(name) == wanted)
      return "";
    name = wanted;
    if (benchmark.matches(name))
      return "";
  }
  return concat("there is no '", name, "'; use one of ", benchmarkNames());
}

/// Nothing, if the words ask for help.
static std::optional<Settings> parseArguments(int count, char **words) {
  Settings settings;
  CLI::App options(purpose, "tornado-bench");
  options.footer(rows);
  options.add_option("--backend", settings.backend, "Load only that driver")
      ->transform(CLI::IsMember({"ptx", "opencl"}, CLI::ignore_case));
  options.add_option("--format", settings.format)
      ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case));
  options
      .add_option("--filter", settings.filters,
                  "Run only these rows, or families such as 'loops' or 'host'")
      ->transform(CLI::Validator(findRow, "NAME"));
  options.add_flag("--no-peer", settings.hasNoPeer,
                   "Check and time only our side");
  options.add_option("--scale", settings.scale,
                     "Shrink the data for a quick test, such as by 0.01");
  if (!examples::parseCommandLine(options, count, words))
    return std::nullopt;
  if (const bool isInRange = settings.scale > 0 && settings.scale <= 1;
      !isInRange)
    throw Error("--scale needs a number above 0 and at most 1");
  return settings;
}

/// Adds the row to the report, or else says why not and returns false.
static bool runBenchmark(const Benchmark &benchmark, const Settings &settings,
                         Report &report) {
  std::string cause;
  try {
    Trial trial(report.target, settings.scale, !settings.hasNoPeer);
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
  const std::optional<Settings> parsed = parseArguments(count, words);
  if (!parsed)
    return 0;
  const Settings &settings = *parsed;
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
  (settings.format == "json" ? printJson : printText)(std::cout, report);
  return succeeded ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << "tornado-bench: error: " << error.what() << '\n';
  return 1;
}
