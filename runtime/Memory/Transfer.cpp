#include "Memory/Transfer.h"

#include "Support/Failure.h"

#include <bit>
#include <cstring>
#include <future>
#include <thread>

namespace tornado {
namespace {

constexpr std::uint64_t chunkBytes = 4 << 20;
/// Below this, starting a thread for a chunk costs more than it saves.
constexpr std::uint64_t minChunkBytes = 512 << 10;
constexpr std::uint64_t minChunks = 4;
/// One core copies about an eighth of what PCIe 5 carries.
constexpr unsigned maxLanes = 12;

} // namespace

/// Runs `move` for each chunk of `host`. False, with nothing done, when the
/// copy is small or there is no pinned memory to be had.
bool Copier::forEachChunk(
    Range host, const std::function<void(Staging &, Range)> &move) const {
  const std::uint64_t least = stagesEagerly ? minChunkBytes : chunkBytes;
  if (host.size() < minChunks * least || device.info.isHostStore)
    return false;
  static const std::uint64_t threads =
      std::clamp(std::thread::hardware_concurrency(), 2U, maxLanes);
  const std::uint64_t step =
      std::clamp(std::bit_floor(host.size() / threads / 2), least, chunkBytes);
  std::vector<Pool<Staging>::Loan> lanes;
  try {
    while (lanes.size() < std::min(threads, host.size() / step))
      lanes.push_back(device.staging.borrow(
          [&] { return device.allocateStaging(chunkBytes); }));
  } catch (const Failure &) {
    if (lanes.empty())
      return false;
  }
  std::atomic<std::uint64_t> next = host.begin;
  auto work = [&](Staging *staging) {
    for (std::uint64_t begin = 0; (begin = next.fetch_add(step)) < host.end;)
      move(*staging, host.intersect({begin, begin + step}));
  };
  std::vector<std::future<void>> workers;
  workers.reserve(lanes.size());
  // A lane that cannot get a thread is deferred, and runs on this one.
  for (const auto &staging : lanes)
    workers.push_back(std::async(std::launch::async | std::launch::deferred,
                                 work, staging.get()));
  for (std::future<void> &worker : workers)
    worker.get();
  return true;
}

void Copier::upload(const Buffer &to, std::uint64_t offset, Range from,
                    std::byte *copy) const {
  if (forEachChunk(from, [&](Staging &staging, Range chunk) {
        const std::uint64_t at = chunk.begin - from.begin;
        std::memcpy(staging.data, hostPointer(chunk.begin), chunk.size());
        if (copy)
          std::memcpy(copy + at, staging.data, chunk.size());
        staging.upload(queue, to, offset + at, chunk.size());
      }))
    return;
  if (copy) {
    std::memcpy(copy, hostPointer(from.begin), from.size());
    from = {hostAddress(copy), hostAddress(copy + from.size())};
  }
  queue.upload(to, offset, from);
}

void Copier::download(const Buffer &from, std::uint64_t offset,
                      Range to) const {
  if (!forEachChunk(to, [&](Staging &staging, Range chunk) {
        staging.download(queue, from, offset + (chunk.begin - to.begin),
                         chunk.size());
        std::memcpy(hostPointer(chunk.begin), staging.data, chunk.size());
      }))
    queue.download(from, offset, to);
}

void Copier::downloadChanges(const Buffer &from, std::uint64_t offset, Range to,
                             std::atomic<bool> &hasStored,
                             const Selection *selection) const {
  auto store = [&](Range chunk, const std::byte *source) {
    hasStored = true;
    if (!selection)
      return storeChanges(chunk, source);
    selection->store(chunk.begin - to.begin, chunk, source);
    selection->rebase(chunk.begin - to.begin, {source, chunk.size()});
  };
  if (forEachChunk(to, [&](Staging &staging, Range chunk) {
        staging.download(queue, from, offset + (chunk.begin - to.begin),
                         chunk.size());
        store(chunk, staging.data);
      }))
    return;
  const auto copy = std::make_unique_for_overwrite<std::byte[]>(
      std::min(to.size(), chunkBytes));
  const std::uint64_t address = hostAddress(copy.get());
  for (std::uint64_t begin = to.begin; begin < to.end; begin += chunkBytes) {
    const Range chunk = to.intersect({begin, begin + chunkBytes});
    queue.download(from, offset + (begin - to.begin),
                   {address, address + chunk.size()});
    store(chunk, copy.get());
  }
}

} // namespace tornado
