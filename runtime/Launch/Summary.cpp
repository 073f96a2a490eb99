#include "Launch/Summary.h"

#include "Abi/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Support/Failure.h"
#include "Support/Options.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace tornado {

void Summary::add(const abi::Loop &loop,
                  std::span<const abi::Schedule *const> schedules,
                  const char *failedAssumption) {
  const std::string name = describeLoop(loop);
  auto entry = std::ranges::find(entries, name, &Entry::loop);
  if (entry == entries.end())
    entry = entries.insert(entry, {name});
  auto say = [&](const std::string &line) {
    if (!std::ranges::count(entry->lines, line))
      entry->lines.push_back(line);
  };
  say(schedules.empty()
          ? "no schedule suited a launch"
          : "scheduled as " + listOf(schedules, [](const abi::Schedule *each) {
              return each->name;
            }));
  if (failedAssumption)
    say(concat("a variant could not run, since it is not known that ",
               failedAssumption));
}

std::string Summary::describe() const {
  std::string text = "tornado: summary\n";
  for (const Entry &entry : entries) {
    text += "  " + entry.loop + "\n";
    for (const std::string &line : entry.lines)
      text += "    " + line + "\n";
  }
  return text;
}

void summarize(const abi::Loop &loop,
               std::span<const abi::Schedule *const> schedules,
               const char *failedAssumption) {
  if (!Options::get().summary)
    return;
  // Never destroyed, since other threads may launch during exit.
  static auto *const mutex = new std::mutex;
  static Summary *summary = nullptr;
  const std::scoped_lock lock(*mutex);
  if (!summary) {
    summary = new Summary;
    std::atexit([] {
      if (isForkedFromDriverUser())
        return;
      const std::scoped_lock lock(*mutex);
      printDiagnostic(summary->describe());
    });
  }
  summary->add(loop, schedules, failedAssumption);
}

} // namespace tornado
