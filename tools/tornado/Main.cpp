// The launcher. It only sets environment variables and runs the program.

#include "Command.h"
#include "Drivers/Registry.h"

#include <algorithm>
#include <iostream>

using namespace tornado;

namespace {

constexpr const char *usage = R"(usage: tornado [options] ./program [arguments]
       tornado [--opencl | --ptx] --devices

  --devices              List each driver and device.
  --opencl, --ptx        Load only that back end (TORNADO_BACKEND).
  --device B:D           Run on that device (TORNADO_DEVICE).
  --threadInfo           Print each launch's geometry (TORNADO_THREAD_INFO=1).
  --printBytecodes       Print each bytecode (TORNADO_PRINT_BYTECODES=1).
  --printKernel          Print each kernel's source (TORNADO_PRINT_KERNEL=1).
  --show-command         Print the command with its environment, and stop.
  --execute-after-show   Print the command, then run it.
  --help, --version
)";

struct Setting {
  std::string_view flag;
  const char *variable;
  const char *value;
};

constexpr Setting settings[] = {
    {"--opencl", "TORNADO_BACKEND", "opencl"},
    {"--ptx", "TORNADO_BACKEND", "ptx"},
    {"--threadInfo", "TORNADO_THREAD_INFO", "1"},
    {"--printBytecodes", "TORNADO_PRINT_BYTECODES", "1"},
    {"--printKernel", "TORNADO_PRINT_KERNEL", "1"}};

struct Invocation {
  explicit Invocation(const Words &words) {
    auto word = words.begin();
    for (; word != words.end() && word->starts_with('-') && *word != "--";
         ++word) {
      const auto *setting = std::ranges::find(settings, *word, &Setting::flag);
      if (setting != std::end(settings))
        set(setting->variable, setting->value);
      else if (word->starts_with("--device="))
        set("TORNADO_DEVICE", word->substr(word->find('=') + 1));
      else if (*word == "--device" && word + 1 != words.end())
        set("TORNADO_DEVICE", *++word);
      else if (*word == "--device")
        throw Error("--device needs an id such as 0:1; --devices lists them");
      else
        takeAction(*word);
    }
    command.words.assign(word + (word != words.end() && *word == "--"),
                         words.end());
  }

  void set(const char *variable, const std::string &value) {
    for (const auto &[name, earlier] : command.environment)
      if (name == variable && earlier != value)
        throw Error(std::string("choose either '")
                        .append(earlier)
                        .append("' or '")
                        .append(value)
                        .append("'"));
    command.environment.emplace_back(variable, value);
  }

  void takeAction(const std::string &word) {
    for (const char *known : {"--devices", "--show-command",
                              "--execute-after-show", "--help", "--version"})
      if (word == known)
        return actions.push_back(word);
    throw Error("there is no option '" + word + "'; see --help");
  }

  bool has(const char *action) const {
    return std::ranges::count(actions, action);
  }

  Command command;
  Words actions;
};

void run(const Invocation &invocation) {
  const Command &command = invocation.command;
  command.exportEnvironment();
  if (invocation.has("--help")) {
    std::cout << usage;
    return;
  }
  if (invocation.has("--version")) {
    std::cout << "tornado " TORNADO_VERSION "\n";
    return;
  }
  if (invocation.has("--devices"))
    std::cout << describeDevices() << std::flush;
  else if (command.words.empty())
    throw Error("no program was named; see --help");
  if (command.words.empty())
    return;
  if (invocation.has("--show-command") ||
      invocation.has("--execute-after-show"))
    std::cout << command.text() << '\n' << std::flush;
  if (!invocation.has("--show-command") ||
      invocation.has("--execute-after-show"))
    command.execute();
}

} // namespace

int main(int count, char **words) try {
  run(Invocation(Words(words + 1, words + count)));
  return 0;
} catch (const std::exception &error) {
  std::cerr << "tornado: error: " << error.what() << '\n';
  return 2;
}
