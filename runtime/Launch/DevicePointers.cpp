#include "Launch/DevicePointers.h"

#include "Abi/Fallback.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Registry.h"
#include "Residency/State.h"
#include "Support/Failure.h"
#include "tornado/AbiCalls.h"

__thread tornado::abi::U64 tornado_host_blocks[tornado::abi::knownBlocks];

namespace tornado {

static std::optional<CudaBlock> classify(std::uint64_t address) {
  const std::optional<CudaBlock> found = findCudaBlock(address);
  const std::uint64_t block = address >> abi::blockShift;
  abi::U64 &known = tornado_host_blocks[block % abi::knownBlocks];
  if (!found || found->isManaged)
    known = block;
  else if (known == block)
    known = 0;
  return found;
}

bool isOnDevice(std::uint64_t address) {
  const std::optional<CudaBlock> found = classify(address);
  return found && !found->isManaged;
}

DevicePointers::DevicePointers(const abi::Loop &loop, const abi::U64 *values) {
  for (const abi::Root &root : loop.roots)
    if (root.sizeValue == abi::none || loop.isThreadLevel)
      add(values[root.addressValue], root.name);
  // The stub has just asked about each of these that could be a GPU's.
  for (const abi::Cell &cell : loop.cells)
    if (const std::uint64_t block =
            values[cell.addressValue] >> abi::blockShift;
        block && tornado_host_blocks[block % abi::knownBlocks] != block)
      add(values[cell.addressValue], cell.name);
}

void DevicePointers::add(std::uint64_t address, const char *owner) {
  const residency::MemoryContext *context = residency::context();
  if (holds(address) || (context && context->isOrdinary(address)))
    return;
  const std::optional<CudaBlock> found = classify(address);
  if (!found)
    return;
  hasManaged |= found->isManaged;
  areOnSeveral |= barred && !found->isManaged && found->gpu != gpu;
  if (!barred)
    gpu = found->gpu;
  if (!barred && !found->isManaged)
    barred = owner;
  blocks.push_back(found->range);
  blocks = coalesce(std::move(blocks));
}

DeviceDriver *DevicePointers::settle(DeviceDriver *usual) {
  if (areOnSeveral)
    throw Failure("its other memory is on another GPU");
  if (barred)
    return &cudaDevice(gpu);
  if (!usual || usual->info.backend != Backend::PTX || usual->info.index != gpu)
    *this = {};
  return usual;
}

std::string describeBar(const abi::Loop &loop, const char *name,
                        const std::string &cause) {
  return concat(
      describeLoop(loop), " uses ", name,
      ", which is in a GPU's own memory, and cannot run on that GPU: ", cause);
}

ProgramOrder::ProgramOrder(Queue &queue, const DevicePointers &pointers,
                           bool mayBorrow)
    : queue(queue), hasBorrowed(mayBorrow && chosenStream.isSet),
      mustWait(!pointers.blocks.empty() &&
               (!hasBorrowed || pointers.hasManaged)) {
  if (hasBorrowed)
    queue.borrow(chosenStream.stream);
  else if (!pointers.blocks.empty())
    queue.awaitProgram(chosenStream);
}

ProgramOrder::~ProgramOrder() {
  try {
    mustWait = false;
    finish();
  } catch (const DataLost &) {
    // An earlier failure is on its way.
    return;
  }
}

void ProgramOrder::finish() try {
  if (std::exchange(hasBorrowed, false))
    queue.giveBack();
  if (mustWait)
    queue.wait();
} catch (const Failure &failure) {
  throw lostData(failure);
}

void exchangeScalar(Range onDevice, std::uint64_t &bits, bool stores) {
  DevicePointers pointers;
  pointers.add(onDevice.begin, "");
  DeviceDriver *device = pointers.settle(nullptr);
  if (!device)
    throw Failure("the memory is gone");
  const DeviceLock lock(*device);
  Interpreter &interpreter = Interpreter::of(*device);
  std::unique_ptr<Buffer> buffer = device->share(onDevice, stores);
  Program program{.resident = {&buffer}};
  program.append({stores ? Opcode::TransferHostToDeviceAlways
                         : Opcode::TransferDeviceToHostAlways,
                  {0, 0, hostAddress(&bits), onDevice.size(), !stores}});
  program.seal();
  ProgramOrder order(*interpreter.queue, pointers, /*mayBorrow=*/true);
  interpreter.run(program);
  order.finish();
}

} // namespace tornado
