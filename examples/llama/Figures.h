// What a run reports about itself.

#ifndef TORNADO_EXAMPLES_LLAMA_FIGURES_H
#define TORNADO_EXAMPLES_LLAMA_FIGURES_H

#include <tornado/Profiler.h>

#include <iosfwd>
#include <map>

namespace llama {

struct Speed {
  std::size_t tokens = 0;
  double seconds = 0;

  double perSecond() const { return tokens ? tokens / seconds : 0; }
};

/// As "12 tokens, 34.5 tokens/s".
std::ostream &operator<<(std::ostream &out, Speed speed);

/// The sum of many passes' profiles, with all layers' tasks taken together.
class ProfileSummary {
public:
  void add(const tornado::ProfilerResult &pass);
  void print(std::ostream &out) const;

private:
  struct Row {
    double launches = 0, kernelNs = 0, dispatchNs = 0, compileNs = 0;
    double bytesIn = 0, bytesOut = 0;
  };

  std::map<std::string, Row> rows;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_FIGURES_H
