#include "Trial.h"
#include "tornado/Tornado.h"

#include <charconv>
#include <cstdlib>
#include <iostream>

using namespace everyday;

static constexpr const char *usage =
    R"(usage: tornado-everyday save|measure FOLDER SIDE [LOOP...]

Our side of the everyday loops. benchmarks/everyday/measure.py runs it beside
their peers.

  save      Write samples of each loop's results into FOLDER.
  measure   Check each loop's results against the samples in FOLDER, and print
            its time in ms on resident data: the best of three rounds.
  SIDE      What every size follows from: a multiple of 8 from 64 to 8192.
  LOOP      One of loops.h or fields.h. The default is the 24 of loops.h. One
            that fails makes the exit status 1.
)";

static int parseSide(const std::string &text) {
  int side = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, side).ptr != end || side < 64 ||
      side > 8192 || side % 8)
    throw std::invalid_argument("the side is '" + text +
                                "'; use a multiple of 8 from 64 to 8192");
  return side;
}

static std::vector<Case> casesNamed(std::span<const std::string> names) {
  std::vector<Case> all(usualCases().begin(), usualCases().end());
  if (names.empty())
    return all;
  all.insert(all.end(), fieldCases().begin(), fieldCases().end());
  std::vector<Case> chosen;
  for (const std::string &name : names) {
    const auto found = std::ranges::find(all, name, &Case::name);
    if (found == all.end())
      throw std::invalid_argument("there is no loop '" + name + "'");
    chosen.push_back(*found);
  }
  return chosen;
}

int main(int count, char **words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (std::ranges::count(arguments, "--help")) {
    std::cout << usage;
    return 0;
  }
  if (arguments.size() < 3 ||
      (arguments[0] != "save" && arguments[0] != "measure")) {
    std::cerr << usage;
    return 1;
  }
  const bool measures = arguments[0] == "measure";
  const int side = parseSide(arguments[2]);
  const std::vector<Case> cases = casesNamed(std::span(arguments).subspan(3));

  setenv("TORNADO_FALLBACK", "error", /*replace=*/1);
  std::cout << std::unitbuf;
  if (measures) {
    const std::string device = tornado::defaultDevice().name();
    std::cout << "device: " << device << '\n';
  }
  int status = 0;
  for (const auto &[name, run] : cases) {
    Trial trial(side, measures ? Trial::Purpose::Measure : Trial::Purpose::Save,
                arguments[1] + "/" + std::string(name));
    try {
      run(trial);
      if (measures)
        std::cout << name << ": " << trial.milliseconds << " ms\n";
    } catch (const std::runtime_error &error) {
      std::cout << name << ": failed: " << error.what() << '\n';
      status = 1;
    }
  }
  return status;
} catch (const std::exception &error) {
  std::cerr << "tornado-everyday: error: " << error.what() << '\n';
  return 1;
}
