#include "Abi/Fallback.h"

#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {

std::string describeLoop(const abi::Loop &loop) {
  return concat(loop.isThreadLevel ? "the thread-level task "
                : loop.isFollower  ? "the host code in "
                                   : "the loop in ",
                loop.name, " at ", loop.location);
}

std::string ownerOf(const Observer &observer, const abi::Loop *loop) {
  if (observer.task)
    return *observer.task;
  return loop ? concat(loop->name, " (", loop->location, ")") : "host code";
}

std::string describeRefusal(const abi::Loop &loop, const std::string &cause) {
  return concat(describeLoop(loop), " cannot run on a device, and ",
                "TORNADO_FALLBACK is 'error': ", cause);
}

void fallBackToHost(const abi::Loop &loop, const std::string &cause,
                    std::atomic<bool> &warned) {
  switch (Options::get().fallback) {
  case FallbackPolicy::Error:
    stopProgram(describeRefusal(loop, cause));
  case FallbackPolicy::Warn:
    if (!warned.exchange(true))
      printDiagnostic(concat("tornado: warning: ", describeLoop(loop),
                             " runs on the host: ", cause, "\n"));
    return;
  case FallbackPolicy::Silent:
    return;
  }
}

} // namespace tornado
