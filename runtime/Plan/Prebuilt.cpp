// A task that launches a kernel from a file, as a native call of the runtime's.

#include "Plan/Prebuilt.h"

#include "Drivers/Host/DriverCall.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Launch/ThreadLevel.h"
#include "Plan/Execution.h"
#include "Support/Options.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>

namespace tornado {
namespace {

using detail::Intent;
using detail::NativeRange;
using detail::PrebuiltArgument;

std::string readSource(const std::string &file) {
  constexpr std::uintmax_t maxBytes = 256 << 20;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  std::string text(error || size > maxBytes ? 0 : size, '\0');
  if (error || size > maxBytes ||
      !std::ifstream(file, std::ios::binary)
           .read(text.data(), std::ssize(text)))
    throw Error(concat("prebuiltTask cannot read '", file, "': ",
                       error             ? error.message()
                       : size > maxBytes ? "it has more than 256 MiB"
                                         : std::strerror(errno)));
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// OpenCL 1.2 cannot pass a pointer into a buffer. So an array that starts
/// inside one is copied, on the device, to a buffer of its own and back.
class LaunchWriter {
public:
  LaunchWriter(const NativeCall &call, std::span<const NativeRange> ranges)
      : call(call), ranges(ranges) {
    for (const NativeRange &range : ranges)
      if (const NativeCall::Place place = call.placeOf(range.bytes);
          place.buffer && !std::ranges::count(program.resident, place.buffer))
        program.resident.push_back(place.buffer);
    program.bufferCount = program.resident.size();
  }

  LaunchArgument pass(const NativeRange &range) {
    constexpr unsigned size = KernelArgument::wholeBuffer;
    const NativeCall::Place place = call.placeOf(range.bytes);
    if (!place.buffer)
      return {.isPointer = true, .size = size};
    const auto home = static_cast<abi::U32>(
        std::ranges::find(program.resident, place.buffer) -
        program.resident.begin());
    if (call.device().info.backend == Backend::PTX || place.offset == 0)
      return {true, home, place.offset, size};
    const Range own = rangeOf(range.bytes);
    const auto [known, isNew] =
        copies.try_emplace({own.begin, own.end}, program.bufferCount);
    const abi::U32 copy = known->second;
    if (isNew) {
      program.append({Opcode::Alloc, {program.bufferCount++, own.size()}});
      if (hasIntentBesides(own, Intent::Writes))
        program.append(
            {Opcode::Copy, {copy, 0, home, own.size(), place.offset}});
      if (hasIntentBesides(own, Intent::Reads))
        afterwards.push_back(
            {Opcode::Copy, {home, place.offset, copy, own.size(), 0}});
      afterwards.push_back({Opcode::Dealloc, {copy}});
    }
    return {true, copy, 0, size};
  }

  Program finish(KernelLaunch launch) && {
    program.launches.push_back(std::move(launch));
    program.append({Opcode::Launch, {0}});
    for (const Instruction &instruction : afterwards)
      program.append(instruction);
    program.append({Opcode::End});
    verify(program);
    return std::move(program);
  }

private:
  bool hasIntentBesides(Range own, Intent intent) const {
    return std::ranges::any_of(ranges, [&](const NativeRange &other) {
      return rangeOf(other.bytes) == own && other.intent != intent;
    });
  }

  const NativeCall &call;
  std::span<const NativeRange> ranges;
  Program program;
  std::map<std::pair<std::uint64_t, std::uint64_t>, abi::U32> copies;
  std::vector<Instruction> afterwards;
};

void checkOverlaps(std::span<const NativeRange> ranges) {
  for (const NativeRange &written : ranges)
    for (const NativeRange &other : ranges)
      if (const Range own = rangeOf(written.bytes);
          written.intent != Intent::Reads && own != rangeOf(other.bytes) &&
          own.overlaps(rangeOf(other.bytes)))
        throw Error("a buffer that it writes overlaps part of another; pass "
                    "the whole of it, and an offset");
}

/// Nothing says that the kernel tests its index, so no group may overhang.
std::optional<WorkerGrid> withLocalWork(const WorkerGrid *given) {
  if (!given)
    return std::nullopt;
  WorkerGrid grid = *given;
  auto along = [&](unsigned axis) {
    return static_cast<std::int64_t>(
        std::gcd(groupSizeOf(*given)[axis], given->getGlobalWork()[axis]));
  };
  if (!grid.getLocalWork()[0])
    grid.setLocalWork(along(0), along(1), along(2));
  return grid;
}

/// The plans of one graph share it.
class Prebuilt {
public:
  Prebuilt(std::string entry, const std::string &file,
           std::vector<PrebuiltArgument> arguments)
      : entry(std::move(entry)), file(file), source(readSource(file)),
        isPtx(lowerCase(file).ends_with(".ptx")),
        arguments(std::move(arguments)) {}

  void run(Execution &execution) try {
    const RuntimeScope scope;
    const HostStateGuard guard;
    DeviceDriver &device = chooseDevice(execution.placedDevice());
    const Kernel &kernel = kernelFor(device);
    const std::optional<WorkerGrid> grid = withLocalWork(execution.grid());
    KernelLaunch launch{&kernel, placeThreads(grid ? &*grid : nullptr,
                                              /*isCooperative=*/true, kernel,
                                              device.info)};
    const std::vector<NativeRange> ranges = locateBuffers();
    checkOverlaps(ranges);
    if (execution.isRehearsal)
      return;
    const std::unique_ptr<NativeCall> call =
        execution.openNativeCall(ranges, &device);
    if (&call->device() != &device)
      throw Error("a buffer is in the memory of another GPU than its own");
    LaunchWriter writer(*call, ranges);
    auto next = ranges.begin();
    for (const PrebuiltArgument &argument : arguments) {
      LaunchArgument passed{.size =
                                static_cast<unsigned>(argument.scalar.size())};
      std::memcpy(&passed.bits, argument.scalar.data(), passed.size);
      launch.arguments.push_back(passed.size ? passed : writer.pass(*next++));
    }
    execution.runOnLentQueue(device,
                             std::move(writer).finish(std::move(launch)));
    call->close(/*isComplete=*/true);
  } catch (const Error &error) {
    throw Error(concat("task '", execution.taskName(), "' (", entry, " in '",
                       file, "'): ", error.what()));
  }

private:
  DeviceDriver &chooseDevice(DeviceDriver *placed) const {
    const Backend backend = isPtx ? Backend::PTX : Backend::OpenCL;
    checkNotForked();
    if (placed && placed->info.backend != backend)
      throw Error(concat("the file is for ", backendName(backend),
                         ", and device ", placed->info.id(), " is not"));
    return placed ? placed->current()
                  : selectDevice({.hasOpenCL = !isPtx, .ptxTarget = isPtx});
  }

  const Kernel &kernelFor(DeviceDriver &device) {
    const std::scoped_lock lock(mutex);
    Built &own = built[&device];
    if (own.kernel)
      return *own.kernel;
    const DeviceScope scope(device);
    const DriverCall call(DriverCall::Compiling);
    own.module = device.buildForUser(source);
    std::unique_ptr<Kernel> kernel = own.module->kernel(entry.c_str(), 0);
    checkArguments(own.module->parametersOf(*kernel, source));
    return *(own.kernel = std::move(kernel));
  }

  void checkArguments(const std::vector<Parameter> &parameters) const {
    if (parameters.size() != arguments.size())
      throw Error(concat("the kernel takes ", parameters.size(),
                         " arguments, and was given ", arguments.size()));
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const std::size_t given = arguments[index].scalar.size();
      const auto [size, isFloat] = parameters[index];
      if (size == Parameter::anyScalar
              ? given == 0
              : size != (given || !isPtx ? given : sizeof(void *)))
        throw Error(
            concat("argument ", index + 1, " is ",
                   given ? concat("a number of ", given, " bytes") : "a buffer",
                   ", which the kernel does not take there"));
      if (isFloat && *isFloat != arguments[index].isFloat)
        throw Error(
            concat("argument ", index + 1, " must be ",
                   *isFloat ? "a floating-point number" : "an integer"));
    }
  }

  std::vector<NativeRange> locateBuffers() const {
    // Instrumented code that unknown code calls would flush what is held.
    const abi::U64 holds = std::exchange(tornado_thread.holds, 0);
    std::vector<NativeRange> ranges;
    for (const auto &[buffer, intent, scalar, isFloat] : arguments)
      if (scalar.empty())
        ranges.push_back(
            {buffer.locate ? buffer.locate(buffer.container) : buffer.fixed,
             intent});
    tornado_thread.holds = holds;
    return ranges;
  }

  struct Built {
    std::unique_ptr<Module> module;
    std::unique_ptr<Kernel> kernel;
  };

  const std::string entry, file, source;
  const bool isPtx;
  const std::vector<PrebuiltArgument> arguments;
  std::mutex mutex;
  std::map<DeviceDriver *, Built> built;
};

} // namespace

detail::Task makePrebuiltTask(const std::string &entry, const std::string &file,
                              std::vector<PrebuiltArgument> arguments) {
  return {std::make_shared<Prebuilt>(entry, file, std::move(arguments)),
          [](void *own) {
            static_cast<Prebuilt *>(own)->run(*Execution::current());
          }};
}

} // namespace tornado
