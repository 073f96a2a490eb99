#include "Invocation.h"

#include "Support/Failure.h"
#include "Support/Options.h"

#include <algorithm>
#include <cstdlib>
#include <iomanip>

namespace tornado {
namespace {

struct Option {
  std::string_view flag;
  /// Empty if it takes no value.
  std::string_view operand;
  /// Null for something that the launcher does itself.
  const char *variable;
  /// The variable's value or, with an operand, what to give.
  const char *value;
  const char *help;
};

constexpr Option options[] = {
    {"--devices", "", nullptr, nullptr, "List each driver and device"},
    {"--opencl", "", "TORNADO_BACKEND", "opencl", "Load only OpenCL"},
    {"--ptx", "", "TORNADO_BACKEND", "ptx", "Load only CUDA"},
    {"--device", "B:D", "TORNADO_DEVICE",
     "an id such as 0:1; --devices lists them", "Run on that device"},
    {"-DNAME.device=B:D", "", "TORNADO_PLACEMENT", nullptr,
     "Place a graph or graph.task"},
    {"--enableConcurrentDevices", "", "TORNADO_CONCURRENT_DEVICES", "1",
     "Run a plan's devices at once"},
    {"--threadInfo", "", "TORNADO_THREAD_INFO", "1",
     "Print each launch's geometry"},
    {"--summary", "", "TORNADO_SUMMARY", "1",
     "Say at exit where the time went, by source line"},
    {"--tune", "", "TORNADO_TUNE", "1",
     "Time each loop's schedules, and keep the fastest"},
    {"--offload", "MODE", "TORNADO_OFFLOAD", "a mode: auto, always or never",
     "Where loops run: auto, always or never"},
    {"--printBytecodes", "", "TORNADO_PRINT_BYTECODES", "1",
     "Print each bytecode"},
    {"--printKernel", "", "TORNADO_PRINT_KERNEL", "1",
     "Print each kernel's source"},
    {"--enableProfiler", "MODE", "TORNADO_PROFILER",
     "a mode: console or silent", "Profile: console or silent"},
    {"--dumpProfiler", "FILE", "TORNADO_PROFILE_FILE", "a file",
     "Write the profile as JSON"},
    {"--trace", "FILE", "TORNADO_TRACE_FILE", "a file",
     "Write a timeline for Perfetto"},
    {"--verify", "", "TORNADO_VERIFY", "1",
     "Run each loop on the host too, and compare"},
    {"--tolerance", "X", "TORNADO_TOLERANCE",
     "a relative difference, such as 0.001",
     "How far --verify lets floats differ"},
    {"--show-command", "", nullptr, nullptr,
     "Print the command with its environment, and stop"},
    {"--execute-after-show", "", nullptr, nullptr,
     "Print the command, then run it"},
    {"--help", "", nullptr, nullptr, "Print this"},
    {"--version", "", nullptr, nullptr, "Print the version"}};

} // namespace

std::string Invocation::usage() {
  std::string text = "usage: tornado [options] ./program [arguments]\n"
                     "       tornado [--opencl | --ptx] --devices\n\n";
  for (const Option &option : options)
    text += concat("  ", std::left, std::setw(27),
                   concat(option.flag, " ", option.operand), option.help,
                   option.variable ? concat(" (", option.variable, ")") : "",
                   ".\n");
  return text;
}

Invocation::Invocation(const Words &words) {
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-') && *word != "--";
       ++word) {
    if (word->starts_with("-D")) {
      place(*word);
      continue;
    }
    const std::string flag = word->substr(0, word->find('='));
    const auto *option = std::ranges::find(options, flag, &Option::flag);
    if (option == std::end(options) ||
        (option->operand.empty() && flag != *word))
      throw Error(concat(
          "there is no option '", *word, "'; use one of ",
          listOf(options, [](const Option &known) { return known.flag; })));
    if (!option->variable) {
      actions.push_back(flag);
    } else if (option->operand.empty()) {
      set(option->variable, option->value);
    } else {
      std::string value;
      if (flag != *word)
        value = word->substr(flag.size() + 1);
      else if (word + 1 != words.end() && !word[1].starts_with("--"))
        value = *++word;
      if (value.empty())
        throw Error(concat(flag, " needs ", option->value));
      set(option->variable, value);
    }
  }
  if (!placements.empty())
    set("TORNADO_PLACEMENT", placements);
  command.words.assign(word + (word != words.end() && *word == "--"),
                       words.end());
  const Options settings =
      Options::parse([&](const char *name) -> const char * {
        for (const auto &[variable, value] : command.environment)
          if (variable == name)
            return value.c_str();
        return std::getenv(name);
      });
  if (settings.tolerance && !settings.verify)
    throw Error("a tolerance has no effect without --verify; add that");
}

void Invocation::set(const std::string &variable, const std::string &value) {
  for (const auto &[name, earlier] : command.environment)
    if (name == variable && earlier != value)
      throw Error(concat("choose either '", earlier, "' or '", value, "'"));
  command.environment.emplace_back(variable, value);
}

void Invocation::place(const std::string &word) {
  constexpr std::string_view key = ".device=";
  const std::size_t end = word.rfind(key);
  if (end == std::string::npos || end == 2 ||
      !parseDeviceId(word.substr(end + key.size())))
    throw Error(concat(
        "'", word,
        "' places nothing; use -Dgraph.device=ID or "
        "-Dgraph.task.device=ID, with an ID such as 0:1 from --devices"));
  placements += concat(placements.empty() ? "" : ",", word.substr(2, end - 2),
                       "=", word.substr(end + key.size()));
}

bool Invocation::has(const char *action) const {
  return std::ranges::count(actions, action);
}

} // namespace tornado
