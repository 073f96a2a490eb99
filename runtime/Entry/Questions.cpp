// What a stub asks before its launch, and after it.

#include "Bytecode/RelayedResults.h"
#include "Drivers/Host/Process.h"
#include "Launch/Attempts.h"
#include "Launch/DevicePointers.h"
#include "Residency/State.h"
#include "Support/Failure.h"

using namespace tornado;

abi::U64 tornado_ask(const abi::Loop *loop, abi::Question question) noexcept {
  if (isInterrupting())
    return 1;
  const RuntimeScope scope;
  return answer(*loop, question);
}

bool tornado_retries() noexcept { return !isInterrupting() && takeRetry(); }

int tornado_extend_search(int starts) noexcept {
  return !isInterrupting() && extendSearch(starts);
}

bool tornado_is_on_device(abi::U64 address) noexcept {
  if (isInterrupting())
    return false;
  const RuntimeScope scope;
  const HostStateGuard guard;
  return isOnDevice(address);
}

abi::U64 tornado_resident(abi::U64 address) noexcept {
  if (!tornado_thread.holds || isInterrupting())
    return 0;
  const RuntimeScope scope;
  return residency::presenceOf({address, address + 1}).valid ? address : 0;
}

static abi::U64 exchange(const abi::Loop &loop, Range range, std::uint64_t bits,
                         bool stores) try {
  const RuntimeScope scope;
  const HostStateGuard guard;
  exchangeScalar(range, bits, stores);
  return bits;
} catch (const std::exception &error) {
  stopProgram(describeBar(loop, "a variable", error.what()));
}

abi::U64 tornado_device_load(const abi::Loop *loop, abi::U64 address,
                             abi::U32 width) noexcept {
  return exchange(*loop, {address, address + width}, 0, /*stores=*/false);
}

void tornado_device_store(const abi::Loop *loop, abi::U64 address,
                          abi::U32 width, abi::U64 bits) noexcept {
  exchange(*loop, {address, address + width}, bits, /*stores=*/true);
}

abi::U64 tornado_fetch_relayed(abi::U64 token, abi::U32 slot) noexcept try {
  const RuntimeScope scope;
  const HostStateGuard guard;
  return fetchRelayed(token, slot);
} catch (const std::exception &error) {
  stopProgram(lostData(error).what());
}

void tornado_drop_relayed(abi::U64 token) noexcept try {
  const RuntimeScope scope;
  dropRelayed(token);
} catch (const std::exception &error) {
  stopProgram(lostData(error).what());
}
