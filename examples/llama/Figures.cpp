#include "Figures.h"

#include <nlohmann/json.hpp>

#include <iomanip>

namespace llama {

std::ostream &operator<<(std::ostream &out, Speed speed) {
  return out << speed.tokens << " tokens, " << std::fixed
             << std::setprecision(1) << speed.perSecond() << " tokens/s";
}

void ProfileSummary::add(const tornado::ProfilerResult &pass) {
  const auto log = nlohmann::json::parse(pass.getProfileLog());
  for (const auto &task : log.at("tasks")) {
    const auto name = task.at("name").get<std::string>();
    Row &row = rows[name.substr(0, name.find_last_not_of("0123456789") + 1)];
    row.launches += task.value("launches", 0.0);
    row.kernelNs += task.value("kernelTimeNs", 0.0);
    row.dispatchNs += task.value("dispatchTimeNs", 0.0);
    row.compileNs += task.value("compileTimeNs", 0.0);
    row.bytesIn += task.value("copyInBytes", 0.0);
    row.bytesOut += task.value("copyOutBytes", 0.0);
  }
}

void ProfileSummary::print(std::ostream &out) const {
  auto line = [&](const std::string &name, const auto &...cells) {
    out << std::left << std::setw(18) << name << std::right;
    ((out << std::setw(12) << cells), ...);
    out << '\n';
  };
  auto whole = [](double count) { return static_cast<std::uint64_t>(count); };
  out << std::fixed << std::setprecision(2);
  line("task", "launches", "kernel ms", "dispatch ms", "compile ms", "bytes in",
       "bytes out");
  for (const auto &[name, row] : rows)
    line(name, whole(row.launches), row.kernelNs / 1e6, row.dispatchNs / 1e6,
         row.compileNs / 1e6, whole(row.bytesIn), whole(row.bytesOut));
}

} // namespace llama
