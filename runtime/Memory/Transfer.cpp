#include "Memory/Transfer.h"

#include "Support/Failure.h"

#include <atomic>
#include <cstring>
#include <future>
#include <thread>

namespace tornado {
namespace {

constexpr std::uint64_t chunkBytes = 4 << 20;
/// Below this, starting threads costs more than they save.
constexpr std::uint64_t minStagedBytes = 4 * chunkBytes;
/// One core copies about an eighth of what PCIe 5 carries.
constexpr unsigned maxLanes = 12;

/// Runs `move` for each chunk of `host`. False, with nothing done, when the
/// copy is small or there is no pinned memory to be had.
bool forEachChunk(DeviceDriver &device, Range host,
                  const std::function<void(Staging &, Range)> &move) {
  if (host.size() < minStagedBytes)
    return false;
  const std::uint64_t lanes = std::min<std::uint64_t>(
      std::clamp(std::thread::hardware_concurrency(), 2U, maxLanes),
      host.size() / chunkBytes);
  try {
    while (device.staging.size() < lanes)
      device.staging.push_back(device.allocateStaging(chunkBytes));
  } catch (const Failure &) {
    if (device.staging.empty())
      return false;
  }
  std::atomic<std::uint64_t> next = host.begin;
  auto work = [&](Staging *staging) {
    for (std::uint64_t begin = 0;
         (begin = next.fetch_add(chunkBytes)) < host.end;)
      move(*staging, host.intersect({begin, begin + chunkBytes}));
  };
  std::vector<std::future<void>> workers;
  // A lane that cannot get a thread is deferred, and runs on this one.
  for (std::size_t lane = 0; lane < std::min(lanes, device.staging.size());
       ++lane)
    workers.push_back(std::async(std::launch::async | std::launch::deferred,
                                 work, device.staging[lane].get()));
  for (std::future<void> &worker : workers)
    worker.get();
  return true;
}

} // namespace

void storeChanges(Range host, const std::byte *source) {
  constexpr std::uint64_t block = 256;
  for (std::uint64_t begin = host.begin; begin < host.end;) {
    const std::uint64_t size =
        std::min(host.end - begin, block - begin % block);
    if (std::memcmp(hostPointer(begin), source, size) != 0)
      std::memcpy(hostPointer(begin), source, size);
    begin += size;
    source += size;
  }
}

void upload(DeviceDriver &device, const Buffer &to, std::uint64_t offset,
            Range from) {
  if (!forEachChunk(device, from, [&](Staging &staging, Range chunk) {
        std::memcpy(staging.data, hostPointer(chunk.begin), chunk.size());
        staging.upload(to, offset + (chunk.begin - from.begin), chunk.size());
      }))
    device.upload(to, offset, from);
}

void download(DeviceDriver &device, const Buffer &from, std::uint64_t offset,
              Range to) {
  if (!forEachChunk(device, to, [&](Staging &staging, Range chunk) {
        staging.download(from, offset + (chunk.begin - to.begin), chunk.size());
        std::memcpy(hostPointer(chunk.begin), staging.data, chunk.size());
      }))
    device.download(from, offset, to);
}

void downloadChanges(DeviceDriver &device, const Buffer &from,
                     std::uint64_t offset, Range to,
                     std::atomic<bool> &hasStored) {
  if (forEachChunk(device, to, [&](Staging &staging, Range chunk) {
        staging.download(from, offset + (chunk.begin - to.begin), chunk.size());
        hasStored = true;
        storeChanges(chunk, staging.data);
      }))
    return;
  std::vector<std::byte> copy(std::min(to.size(), chunkBytes));
  const std::uint64_t address = hostAddress(copy.data());
  for (std::uint64_t begin = to.begin; begin < to.end; begin += chunkBytes) {
    const Range chunk = to.intersect({begin, begin + chunkBytes});
    device.download(from, offset + (begin - to.begin),
                    {address, address + chunk.size()});
    hasStored = true;
    storeChanges(chunk, copy.data());
  }
}

} // namespace tornado
