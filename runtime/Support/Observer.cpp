#include "Support/Observer.h"

#include "Support/Options.h"

#include <atomic>

namespace tornado {

static std::atomic<Recorder *(*)()> startRecorder;

void Observer::recordProcessWith(Recorder *(*start)()) {
  startRecorder = start;
}

const Observer &Observer::ofProcess() {
  static const Observer observer = [] {
    const Options &options = Options::get();
    const bool records =
        startRecorder && (options.profiler || !options.traceFile.empty());
    return Observer{.profile = records ? startRecorder.load()() : nullptr,
                    .threadInfo = options.threadInfo};
  }();
  return observer;
}

} // namespace tornado
