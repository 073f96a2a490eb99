#ifndef TORNADO_BENCHMARKS_REPORT_H
#define TORNADO_BENCHMARKS_REPORT_H

#include "Trial.h"

#include <ostream>
#include <string_view>

namespace tornado::bench {

struct Report {
  struct Row {
    std::string_view name;
    std::string_view peer;
    Timing timing;
  };

  /// As TORNADO_BACKEND spells it.
  std::string_view backend;
  Target target;
  std::vector<Row> rows;
};

void printText(std::ostream &out, const Report &report);
void printJson(std::ostream &out, const Report &report);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_REPORT_H
