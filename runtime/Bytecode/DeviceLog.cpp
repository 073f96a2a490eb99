#include "Bytecode/DeviceLog.h"

namespace tornado {

static void printRecords(const abi::Loop &loop,
                         const std::vector<abi::U64> &words,
                         abi::U64 lastIteration) {
  constexpr std::size_t iteration = 0, site = 1, argumentCount = 2, first = 3;
  std::vector<const abi::U64 *> records;
  for (std::size_t at = 0; at < words.size();
       at += first + words[at + argumentCount])
    if (words[at + iteration] <= lastIteration)
      records.push_back(&words[at]);
  std::ranges::sort(records, {}, [](const abi::U64 *record) {
    return std::pair(record[iteration], record);
  });
  for (const abi::U64 *record : records)
    loop.print(static_cast<abi::U32>(record[site]), record + first);
}

static abi::U64 fieldOf(abi::U64 report, abi::TrapShift start,
                        abi::TrapShift end) {
  return report % (abi::U64{1} << end) >> start;
}

Trap::Trap(const abi::Loop &loop, abi::U64 report)
    : message(loop.traps[fieldOf(report, abi::SiteShift, abi::IterationShift)]),
      ending(static_cast<abi::Ending>(
          fieldOf(report, abi::EndingShift, abi::SiteShift))),
      status(static_cast<int>(
          fieldOf(report, abi::StatusShift, abi::EndingShift))),
      iteration(report >> abi::IterationShift) {}

static void checkStrays(const abi::Loop &loop, Queue &queue, const Buffer &log,
                        std::uint64_t offset) {
  std::vector<abi::Stray> strays(loop.accesses.size);
  queue.download(
      log, offset,
      {hostAddress(strays.data()), hostAddress(strays.data() + strays.size())});
  if (std::ranges::none_of(strays, &abi::Stray::least))
    return;
  Abandoned outcome(abi::Ending::Declined,
                    "each index that it computes leads to another");
  outcome.strays = std::move(strays);
  throw std::move(outcome);
}

bool readLog(const abi::Loop &loop, Queue &queue, const Buffer &log) {
  abi::LogHeader header{};
  queue.download(log, 0, {hostAddress(&header), hostAddress(&header + 1)});
  const std::optional<Trap> trap =
      header.trap ? std::optional(Trap(loop, ~header.trap)) : std::nullopt;
  // After a decline, the addresses may be wrong.
  if (hasWindows(loop) && !(trap && trap->ending == abi::Ending::Declined))
    checkStrays(loop, queue, log,
                sizeof header + header.capacityWords * sizeof(abi::U64));
  if (trap && trap->ending >= abi::Ending::Thrown)
    throw Abandoned(trap->ending, trap->message, trap->iteration);
  if (header.overflowed)
    throw LogOverflow();
  std::vector<abi::U64> words(header.usedWords);
  if (!words.empty()) {
    queue.download(
        log, sizeof header,
        {hostAddress(words.data()), hostAddress(words.data() + words.size())});
    printRecords(loop, words, trap ? trap->iteration : UINT64_MAX);
  }
  if (header.trap)
    noteTrap(loop, ~header.trap);
  return !words.empty();
}

} // namespace tornado
