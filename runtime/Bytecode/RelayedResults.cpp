#include "Bytecode/RelayedResults.h"

#include "Bytecode/Interpreter.h"
#include "Support/Failure.h"

namespace tornado {
namespace {

struct RelayedResults {
  DeviceDriver &device;
  std::unique_ptr<Buffer> buffer;
  abi::U32 slots;
  /// Empty until the host has fetched them.
  std::vector<abi::U64> words = {};
};

RelayedResults *resultsOf(abi::U64 token) {
  return reinterpret_cast<RelayedResults *>(hostPointer(token));
}

} // namespace

abi::U64 keepRelayed(DeviceDriver &device, std::unique_ptr<Buffer> &&buffer,
                     abi::U32 slots) {
  return hostAddress(new RelayedResults{device, std::move(buffer), slots});
}

const Buffer *findRelayed(abi::U64 token, const DeviceDriver &device) {
  if (!token)
    return nullptr;
  if (&resultsOf(token)->device != &device)
    throw Failure("it uses a result that lies on another device");
  return resultsOf(token)->buffer.get();
}

abi::U64 fetchRelayed(abi::U64 token, abi::U32 slot) {
  auto &[device, buffer, slots, words] = *resultsOf(token);
  if (words.empty()) {
    words.resize(slots);
    const DeviceLock lock(device);
    Interpreter::of(device).queue->download(
        *buffer, 0,
        {hostAddress(words.data()), hostAddress(words.data() + slots)});
  }
  return words[slot];
}

void dropRelayed(abi::U64 token) {
  const std::unique_ptr<RelayedResults> results(resultsOf(token));
  const DeviceLock lock(results->device);
  const Interpreter &interpreter = Interpreter::of(results->device);
  interpreter.queue->sendRepeats();
  interpreter.pool.release(std::move(results->buffer));
}

} // namespace tornado
