#include "Torch.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace tornado::bench {

constexpr std::string_view script =
#include "softmax.py.inc"
    ;

static std::string quotedForShell(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word)
    quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

std::optional<Milliseconds> timeTorchSoftmax(const Target &target, int rows,
                                             int cols) {
  std::string command = "python3 -c " + quotedForShell(script) + " " +
                        quotedForShell(target.name);
  for (const int number : {target.namesake, rows, cols})
    command += " " + std::to_string(number);

  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  if (std::FILE *output = popen(command.c_str(), "r")) {
    // The last line counts, since a library may print before it.
    char line[256] = "";
    while (std::fgets(line, sizeof line, output))
      continue;
    const double median = std::strtod(line, nullptr);
    if (pclose(output) == 0 && median > 0)
      return Milliseconds(median);
  }
  std::cerr << "tornado-bench: warning: no peer: softmax needs a python3 that "
               "can run torch.compile on this device\n";
  return std::nullopt;
}

} // namespace tornado::bench
