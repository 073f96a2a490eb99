#include "Profile/Report.h"

#include "Profile/ListFile.h"
#include "Support/Failure.h"
#include "Support/Options.h"

#include <nlohmann/json.hpp>

namespace tornado {
namespace {

using Json = nlohmann::ordered_json;

/// A name need not be valid UTF-8.
std::string print(const Json &json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Never destroyed, since exit handlers write to them.
struct Files {
  Files() {
    Observer::recordProcessWith(startProcessProfile);
    const Options &options = Options::get();
    if (!options.profileFile.empty())
      profiles.emplace("TORNADO_PROFILE_FILE", options.profileFile, "[", "]");
    if (!options.traceFile.empty())
      timeline.emplace("TORNADO_TRACE_FILE", options.traceFile,
                       R"({"traceEvents": [)", "]}");
  }

  std::mutex mutex;
  std::optional<ListFile> profiles, timeline;
  const Clock::time_point origin = Clock::now();
  std::map<const DeviceInfo *, std::set<unsigned>> namedRows;
};

Files &files() {
  static auto *const all = new Files;
  return *all;
}

Json describe(const Figures &figures) {
  return {{"compileTimeNs", figures.compile.count()},
          {"kernelTimeNs", figures.kernel.count()},
          {"dispatchTimeNs", figures.dispatch.count()},
          {"copyInTimeNs", figures.write.count()},
          {"copyOutTimeNs", figures.read.count()},
          {"copyInBytes", figures.bytesIn},
          {"copyOutBytes", figures.bytesOut},
          {"launches", figures.launches}};
}

Json describe(const Profile::Task &task) {
  Json json{{"name", task.name}, {"devices", Json::array()}};
  for (const DeviceInfo *device : task.devices)
    json["devices"].push_back({{"id", device->id()},
                               {"name", device->name},
                               {"backend", backendName(device->backend)}});
  json.update(describe(task.figures));
  return json;
}

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

} // namespace

void openReports() { files(); }

std::string describeProfile(const Profile &profile,
                            const ExecutionLabel *execution,
                            std::chrono::nanoseconds totalTime) {
  Json json = Json::object();
  if (execution)
    json = {{"graphs", execution->graphs}, {"execution", execution->number}};
  json["totalTimeNs"] = totalTime.count();
  json.update(describe(profile.total));
  Json &parts = json[execution ? "tasks" : "loops"] = Json::array();
  for (const Profile::Task &task : profile.tasks)
    parts.push_back(describe(task));
  return print(json, 2);
}

void publishProfile(const std::string &json, bool alsoToConsole) {
  if (alsoToConsole)
    printDiagnostic(json + "\n");
  const std::scoped_lock lock(files().mutex);
  if (files().profiles)
    files().profiles->append(json);
}

/// A device is a process of the trace. Its queues, and its builds, are threads.
void addToTimeline(const Sample &sample, Timing::Span span) {
  Files &all = files();
  if (!all.timeline)
    return;
  const DeviceInfo &device = *sample.device;
  const unsigned process =
      1000 * static_cast<unsigned>(device.backend) + device.index + 1;
  const unsigned row = sample.queue ? sample.queue->number + 1 : 0;
  auto name = [&](const char *what, const std::string &text) {
    all.timeline->append(print({{"name", what},
                                {"ph", "M"},
                                {"pid", process},
                                {"tid", row},
                                {"args", {{"name", text}}}}));
  };
  const std::scoped_lock lock(all.mutex);
  std::set<unsigned> &rows = all.namedRows[&device];
  if (rows.empty())
    name("process_name", device.id() + " " + device.name);
  if (rows.insert(row).second)
    name("thread_name", row ? concat("queue ", row) : "builds");
  constexpr const char *kinds[] = {"build", "kernel", "upload", "download",
                                   "copy"};
  const char *kind = kinds[static_cast<unsigned>(sample.kind)];
  Json details{{"task", sample.task}, {"device", device.id()}};
  if (sample.bytes)
    details["bytes"] = sample.bytes;
  all.timeline->append(
      print({{"name", sample.name.empty() ? kind : sample.name},
             {"cat", kind},
             {"ph", "X"},
             {"ts", microseconds(span.start - all.origin)},
             {"dur", microseconds(span.length)},
             {"pid", process},
             {"tid", row},
             {"args", details}}));
}

} // namespace tornado
