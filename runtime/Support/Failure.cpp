#include "Support/Failure.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace tornado {

void printDiagnostic(const std::string &text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void stopProgram(const std::string &message) {
  const std::ios_base::Init streams;
  std::cout.flush();
  std::fflush(nullptr);
  printDiagnostic("tornado: error: " + message + "\n");
  // Exit handlers are host code that must not see a half-run loop.
  std::_Exit(EXIT_FAILURE);
}

} // namespace tornado
