// The launcher. It only sets environment variables and runs the program.

#include "Drivers/Registry.h"
#include "Invocation.h"

#include <cstdlib>
#include <iostream>

using namespace tornado;

static void run(const Invocation &invocation) {
  const Command &command = invocation.command;
  if (invocation.has("--help")) {
    std::cout << Invocation::usage();
    return;
  }
  if (invocation.has("--version")) {
    std::cout << "tornado " TORNADO_VERSION "\n";
    return;
  }
  command.exportEnvironment();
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

int main(int count, char **words) {
  int status = 0;
  try {
    run(Invocation(Words(words + 1, words + count)));
  } catch (const std::exception &error) {
    std::cerr << "tornado: error: " << error.what() << '\n';
    status = 2;
  }
  // No program has run, so the runtime is not to report unmatched names.
  unsetenv("TORNADO_PLACEMENT");
  return status;
}
