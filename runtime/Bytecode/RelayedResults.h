// Results that a loop has left on a device for the next one. Host code holds
// them by a token. See abi::Loop::mayRelay.

#ifndef TORNADO_RUNTIME_BYTECODE_RELAYEDRESULTS_H
#define TORNADO_RUNTIME_BYTECODE_RELAYEDRESULTS_H

#include "Drivers/DeviceDriver.h"
#include "tornado/Abi.h"

namespace tornado {

/// The buffer is from the device's pool, and its first words will have the
/// results once the queue for loops outside plans has run. Returns the token.
abi::U64 keepRelayed(DeviceDriver &device, std::unique_ptr<Buffer> &&buffer,
                     abi::U32 slots);

/// Null for token 0. Throws Failure if the results lie on another device.
const Buffer *findRelayed(abi::U64 token, const DeviceDriver &device);

abi::U64 fetchRelayed(abi::U64 token, abi::U32 slot);

void dropRelayed(abi::U64 token);

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_RELAYEDRESULTS_H
