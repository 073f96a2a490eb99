#include "Trial.h"
#include "common/CommandLine.h"
#include "tornado/Tornado.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>

using namespace everyday;

static constexpr const char *purpose =
    R"(Our side of the everyday loops. benchmarks/everyday/measure.py runs it beside
their peers.)";

static constexpr const char *notes =
    R"('save' writes samples of each loop's results into the folder. 'measure' checks
each loop's results against those, and prints its time in ms on resident data:
the best of three rounds. A loop that fails makes the exit status 1.)";

static std::vector<Case> casesNamed(std::span<const std::string> names) {
  std::vector<Case> all(usualCases().begin(), usualCases().end());
  if (names.empty())
    return all;
  all.insert(all.end(), fieldCases().begin(), fieldCases().end());
  std::vector<Case> chosen;
  for (const std::string &name : names) {
    const auto found =
        std::ranges::find(all, CLI::ignore_case(name), [](const Case &each) {
          return CLI::ignore_case(std::string(each.name));
        });
    if (found == all.end())
      throw std::invalid_argument("there is no loop '" + name + "'");
    chosen.push_back(*found);
  }
  return chosen;
}

int main(int count, char **words) try {
  std::string action, folder;
  int side = 0;
  std::vector<std::string> names;
  CLI::App options(purpose, "tornado-everyday");
  options.footer(notes);
  options.add_option("action", action)
      ->required()
      ->transform(CLI::IsMember({"save", "measure"}, CLI::ignore_case));
  options.add_option("folder", folder)->required();
  options.add_option("side", side, "What every size follows from")
      ->required()
      ->check(CLI::Range(64, 8192));
  options.add_option("loops", names,
                     "From loops.h or fields.h (default: the 24 of loops.h)");
  if (!examples::parseCommandLine(options, count, words))
    return 0;
  if (side % 8)
    throw std::invalid_argument("the side must be a multiple of 8");
  const bool measures = action == "measure";
  const std::vector<Case> cases = casesNamed(names);

  setenv("TORNADO_FALLBACK", "error", /*replace=*/1);
  std::cout << std::unitbuf;
  if (measures) {
    const std::string device = tornado::defaultDevice().name();
    std::cout << "device: " << device << '\n';
  }
  int status = 0;
  for (const auto &[name, run] : cases) {
    Trial trial(side, measures ? Trial::Purpose::Measure : Trial::Purpose::Save,
                std::filesystem::path(folder) / name);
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
