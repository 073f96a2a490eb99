#include "Report.h"

#include "Benchmarks.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <utility>

namespace tornado::bench {

/// Of the ratios of loops.h, in which the sizes of one loop count as one.
/// Prints nothing unless all were run, and leaves out a loop that had no peer.
static void printGeometricMean(std::ostream &out, const Report &report) {
  struct Logarithms {
    double sum = 0;
    int count = 0;
  };
  std::map<std::string_view, Logarithms> ofLoop;
  for (const Benchmark &benchmark : allBenchmarks()) {
    if (!benchmark.isJudged)
      continue;
    const auto row =
        std::ranges::find(report.rows, benchmark.name, &Report::Row::name);
    if (row == report.rows.end())
      return;
    Logarithms &loop = ofLoop[benchmark.family()];
    if (row->timing.peer) {
      loop.sum += std::log(*row->timing.peer / row->timing.ours);
      ++loop.count;
    }
  }
  Logarithms all;
  for (const auto &[name, loop] : ofLoop)
    if (loop.count > 0) {
      all.sum += loop.sum / loop.count;
      ++all.count;
    }
  if (all.count > 0)
    out << "\nGeometric mean of the " << all.count << " loops"
        << (std::cmp_less(all.count, ofLoop.size()) ? " that had a peer" : "")
        << ": " << std::exp(all.sum / all.count) << '\n';
}

void printText(std::ostream &out, const Report &report) {
  constexpr int nameWidth = 20, numberWidth = 10;
  const auto number = std::setw(numberWidth);
  out << "Device: " << report.target.name << " (" << report.backend << ")\n"
      << (report.target.isCpu
              ? "Times are by the wall clock.\n"
              : "Times of single loops are the device's, without copies; the "
                "rest are by the wall clock.\n")
      << "Those of launch and flatness are for 1000 launches.\n\n"
      << std::left << std::setw(nameWidth) << "name" << std::right << number
      << "ms" << number << "peer ms" << number << "ratio" << "  peer\n"
      << std::fixed << std::setprecision(3);
  for (const auto &[name, peer, timing] : report.rows) {
    out << std::left << std::setw(nameWidth) << name << std::right << number
        << timing.ours.count();
    if (timing.peer)
      out << number << timing.peer->count() << number
          << *timing.peer / timing.ours << "  " << peer;
    else
      out << number << '-' << number << '-' << "  none";
    if (timing.memoryGrowth)
      out << "; memory grew by " << *timing.memoryGrowth / 1024 << " KiB";
    if (timing.heldData == false)
      out << "; no data was held";
    out << '\n';
  }
  printGeometricMean(out, report);
}

void printJson(std::ostream &out, const Report &report) {
  auto rows = nlohmann::ordered_json::array();
  for (const auto &[name, peer, timing] : report.rows) {
    nlohmann::ordered_json row = {{"name", name},
                                  {"backend", report.backend},
                                  {"device", report.target.name},
                                  {"ms", timing.ours.count()},
                                  {"peer", nullptr},
                                  {"peer_ms", nullptr},
                                  {"ratio", nullptr}};
    if (timing.peer)
      row.update({{"peer", peer},
                  {"peer_ms", timing.peer->count()},
                  {"ratio", *timing.peer / timing.ours}});
    if (timing.memoryGrowth)
      row["memory_growth_bytes"] = *timing.memoryGrowth;
    if (timing.heldData)
      row["held_data"] = *timing.heldData;
    rows.push_back(row);
  }
  out << std::setw(2) << rows << '\n';
}

} // namespace tornado::bench
