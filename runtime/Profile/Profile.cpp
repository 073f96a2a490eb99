#include "Profile/Profile.h"

#include "Drivers/Host/Process.h"
#include "Profile/Report.h"
#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {

/// More than a driver queues before it makes the host wait.
static constexpr std::size_t maxUnread = 4096;

void Profile::add(Sample &&sample) {
  const std::scoped_lock lock(mutex);
  std::deque<Sample> &samples = unread[sample.queue];
  samples.push_back(std::move(sample));
  if (samples.size() > maxUnread) {
    read(samples.front());
    samples.pop_front();
  }
}

void Profile::settle() {
  const std::scoped_lock lock(mutex);
  for (const auto &[queue, samples] : std::exchange(unread, {}))
    for (const Sample &sample : samples)
      read(sample);
}

Profile::Task &Profile::taskNamed(const std::string &name) {
  Task *&task = byName[name];
  return *(task ? task : task = &tasks.emplace_back(Task{name}));
}

void Profile::read(const Sample &sample) {
  Timing::Span span = sample.onHost;
  try {
    if (sample.timing)
      span = sample.timing->read();
  } catch (const Failure &) {
    // The work has failed, and whoever waits for it reports that.
    return;
  }
  Task &task = taskNamed(sample.task);
  if (!std::ranges::count(task.devices, sample.device))
    task.devices.push_back(sample.device);
  for (Figures *figures : {&total, &task.figures})
    switch (sample.kind) {
    case Sample::Kind::Build:
      figures->compile += span.length;
      break;
    case Sample::Kind::Kernel:
      figures->kernel += span.length;
      figures->dispatch += sample.onHost.length;
      ++figures->launches;
      break;
    case Sample::Kind::Upload:
      figures->write += span.length;
      figures->bytesIn += sample.bytes;
      break;
    case Sample::Kind::Download:
      figures->read += span.length;
      figures->bytesOut += sample.bytes;
      break;
    case Sample::Kind::Copy:
      break;
    }
  addToTimeline(sample, span);
}

Recorder *startProcessProfile() {
  static auto *const profile = new Profile;
  static const Clock::time_point start = Clock::now();
  std::atexit([] {
    if (isForkedFromDriverUser())
      return;
    profile->settle();
    if (!profile->tasks.empty() && Options::get().profiler)
      publishProfile(describeProfile(*profile, nullptr, Clock::now() - start),
                     Options::get().profiler == ProfilerMode::Console);
  });
  return profile;
}

} // namespace tornado
