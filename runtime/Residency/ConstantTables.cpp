#include "Residency/ConstantTables.h"

#include "Bytecode/Interpreter.h"

namespace tornado {

std::unique_ptr<Buffer> *ConstantTables::get(std::vector<abi::U64> words) {
  constexpr std::uint64_t maxEntries = 64, maxBytes = 64 << 20;
  if (const auto found = std::ranges::find(entries, words, &Entry::words);
      found != entries.end()) {
    entries.splice(entries.end(), entries, found);
    return &found->buffer;
  }
  while (entries.size() >= maxEntries || bytes > maxBytes)
    dropOldest();
  Entry entry{std::move(words), nullptr};
  const std::uint64_t size = std::span(entry.words).size_bytes();
  Program program{.resident = {&entry.buffer}};
  program.append({Opcode::Alloc, {0, size}});
  program.append({Opcode::TransferHostToDeviceOnce,
                  {0, 0, hostAddress(entry.words.data()), size}});
  program.seal();
  Interpreter::of(device).run(program);
  bytes += entry.buffer->size;
  return &entries.emplace_back(std::move(entry)).buffer;
}

void ConstantTables::dropOldest() {
  Interpreter::of(device).queue->sendRepeats();
  Entry entry = std::move(entries.front());
  entries.pop_front();
  bytes -= entry.buffer->size;
  ++epoch;
  BufferPool::of(device).release(std::move(entry.buffer));
}

void ConstantTables::clear() {
  while (!entries.empty())
    dropOldest();
}

} // namespace tornado
