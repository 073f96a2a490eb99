#include "Command.h"

#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <sys/wait.h>
#include <unistd.h>

namespace tornado {

static std::string quoteForShell(const std::string &word) {
  constexpr const char *plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=/.,:@";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos)
    return word;
  std::string quoted = "'";
  for (const char character : word)
    quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

std::string Command::text() const {
  std::string line;
  for (const auto &[name, value] : environment)
    line.append(name).append("=").append(quoteForShell(value)).append(" ");
  for (const std::string &word : words)
    line.append(quoteForShell(word)).append(" ");
  return line.substr(0, line.size() - 1);
}

void Command::exportEnvironment() const {
  for (const auto &[name, value] : environment)
    setenv(name.c_str(), value.c_str(), 1);
}

void Command::execute() const {
  exportEnvironment();
  std::vector<char *> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  std::fflush(stdout);
  execvp(pointers[0], pointers.data());
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          "cannot run '" + words[0] + "'");
}

bool Command::run() const {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0)
    execute();
  int status = 1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

} // namespace tornado
