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

bool readLog(const abi::Loop &loop, Queue &queue, const Buffer &log) {
  abi::LogHeader header{};
  queue.download(log, 0, {hostAddress(&header), hostAddress(&header + 1)});
  if (header.overflowed)
    throw LogOverflow();
  std::vector<abi::U64> words(header.usedWords);
  if (!words.empty()) {
    queue.download(
        log, sizeof header,
        {hostAddress(words.data()), hostAddress(words.data() + words.size())});
    printRecords(loop, words,
                 header.trap ? ~header.trap >> abi::IterationShift
                             : UINT64_MAX);
  }
  if (header.trap)
    noteTrap(loop, ~header.trap);
  return !words.empty();
}

} // namespace tornado
