#include "Bytecode/Dispatcher.h"

namespace tornado {

static constexpr Observer unobserved;

static Program programOf(Opcode opcode,
                         std::vector<std::shared_ptr<Signal>> events = {}) {
  Program program{.events = std::move(events)};
  program.append({opcode});
  program.seal();
  return program;
}

/// OpenCL may find no room for a buffer only at its first use. On a thread that
/// nobody waits for, that would be too late to make room.
static std::unique_ptr<Buffer> allocate(DeviceDriver &device,
                                        std::uint64_t size, bool mustHaveRoom) {
  std::unique_ptr<Buffer> buffer = device.allocate(size);
  if (const std::byte first{}; mustHaveRoom)
    device.borrowQueue()->upload(
        *buffer, 0, {hostAddress(&first), hostAddress(&first + 1)});
  return buffer;
}

Dispatcher::~Dispatcher() {
  cancel();
  hazards.clear();
  for (auto &[device, station] : stations) {
    for (Lane &lane : station.lanes)
      lane = {};
    try {
      const DeviceScope scope(*device);
      station.pool.reset();
    } catch (const Failure &) {
      // A device that cannot be entered has given no memory.
      continue;
    }
  }
}

void Dispatcher::cancel() {
  failure.set("the work was abandoned");
  for (auto &[device, station] : stations)
    for (const Lane &lane : station.lanes)
      if (lane.stream)
        lane.stream->waitFor(lane.stream->posted);
}

void Dispatcher::open(Lane &lane, Station &station, DeviceDriver &device) {
  if (!station.pool)
    station.pool = std::make_unique<BufferPool>(
        [&device, isAsynchronous = hasThreads()](std::uint64_t size) {
          try {
            return allocate(device, size, isAsynchronous);
          } catch (const Failure &) {
            if (!BufferPool::of(device).trim())
              throw;
            return allocate(device, size, isAsynchronous);
          }
        },
        device.info.maxAllocation, mode.idleBytes);
  const DeviceScope scope(device);
  lane.stream = std::make_unique<Stream>(device, *station.pool,
                                         hasThreads() ? &failure : nullptr);
  lane.stream->interpreter.copier.stagesEagerly = mode.stagesEagerly;
  lane.stream->interpreter.sharesPool = mode.streams;
  if (!mode.replay)
    return;
  Queue &queue = *lane.stream->interpreter.queue;
  queue.startReplay();
  // A launch that is held back for a graph may name an idle temporary.
  if (!mode.streams)
    station.pool->beforeFree = [&queue] { queue.wait(); };
}

/// A kernel follows one that it depends on, which needs no event. Others take
/// the compute lanes in turn.
Dispatcher::Lane &Dispatcher::laneFor(DeviceDriver &device, Role role,
                                      std::span<const Use> uses) {
  Station &station = stations[&device];
  Lane *lane = &station.lanes[mode.streams ? static_cast<unsigned>(role) : 0];
  if (mode.streams && role == Role::Compute && !uses.empty()) {
    const auto compute = std::span(station.lanes).subspan(firstComputeLane);
    lane = nullptr;
    for (const Hazard *hazard : conflicts(uses))
      for (Lane &candidate : compute)
        lane = hazard->lane == &candidate ? &candidate : lane;
    if (!lane)
      lane = &compute[station.turn++ % computeLanes];
  }
  if (!lane->stream)
    open(*lane, station, device);
  return *lane;
}

std::vector<const Dispatcher::Hazard *>
Dispatcher::conflicts(std::span<const Use> uses) {
  std::vector<const Hazard *> found;
  for (const Use &use : uses)
    for (const Hazard &hazard : hazards[use.space])
      if ((use.writes || hazard.writes) && hazard.range.overlaps(use.range))
        found.push_back(&hazard);
  return found;
}

void Dispatcher::remember(Lane &lane, std::span<const Use> uses) {
  if (!lane.next && !uses.empty())
    lane.next = std::make_shared<Signal>();
  for (const Use &use : uses) {
    std::vector<Hazard> &known = hazards[use.space];
    std::erase_if(known, [&](const Hazard &old) {
      // The host's side of a copy is over once it is interpreted.
      return (!use.space && old.lane->stream->hasInterpreted(old.number)) ||
             (use.range.contains(old.range) &&
              (use.writes || (!old.writes && old.lane == &lane)));
    });
    known.push_back(
        {use.range, use.writes, &lane, lane.stream->posted, lane.next});
  }
}

void Dispatcher::recordEvent(Lane &lane) {
  if (lane.next)
    lane.stream->post(programOf(Opcode::RecordEvent, {std::move(lane.next)}),
                      unobserved);
}

void Dispatcher::markLast() {
  if (last)
    recordEvent(*last);
}

void Dispatcher::submit(DeviceDriver &device, Role role, const Program &program,
                        std::span<const Use> uses, const Observer &observer,
                        bool waits) {
  failure.check();
  Lane &lane = laneFor(device, role, uses);
  // Without a thread for each, devices take turns.
  if (!mode.threads && last && &last->stream->interpreter.device != &device)
    finish(&last->stream->interpreter.device);
  last = &lane;
  lane.isBusy = true;
  if (!hasThreads())
    return lane.stream->run(program, observer);

  Program ordered = program;
  ordered.code.clear();
  for (const Hazard *hazard : conflicts(uses)) {
    if (hazard->lane == &lane ||
        std::ranges::count(ordered.events, hazard->signal))
      continue;
    if (hazard->signal == hazard->lane->next)
      recordEvent(*hazard->lane);
    ordered.append({Opcode::AddDependency, {ordered.events.size()}});
    ordered.events.push_back(hazard->signal);
  }
  ordered.code.insert(ordered.code.end(), program.code.begin(),
                      program.code.end());
  if (role == Role::Download)
    ordered.hasStored = &storedOnHost;
  if (waits)
    lane.stream->run(ordered, observer);
  else
    lane.stream->post(std::move(ordered), observer);
  remember(lane, uses);
}

void Dispatcher::runAlone(DeviceDriver &device, const Program &program,
                          const Observer &observer) {
  waitForHost(/*toWrite=*/true);
  finish(&device);
  submit(device, Role::Compute, program, {}, observer, /*waits=*/true);
  if (mode.streams)
    finish(&device);
}

Queue &Dispatcher::lend(DeviceDriver &device) {
  if (hasThreads() || (last && &last->stream->interpreter.device != &device))
    finish();
  last = &laneFor(device, Role::Compute, {});
  return *last->stream->interpreter.queue;
}

/// Other lanes know nothing of that work.
void Dispatcher::takeBack(DeviceDriver &device) {
  laneFor(device, Role::Compute, {}).isBusy = true;
  if (hasThreads())
    finish(&device);
}

void Dispatcher::waitForHost(bool toWrite) {
  if (!hasThreads())
    return;
  std::erase_if(hazards[nullptr], [&](const Hazard &hazard) {
    if (toWrite || hazard.writes)
      hazard.lane->stream->waitFor(hazard.number);
    return toWrite || hazard.writes;
  });
  failure.check();
}

void Dispatcher::finish(const DeviceDriver *only) {
  static const Program &barrier = *new Program(programOf(Opcode::Barrier));
  auto forEachLane = [&](auto action) {
    for (auto &[device, station] : stations)
      for (Lane &lane : station.lanes)
        if (lane.stream && (!only || only == device))
          action(lane);
  };
  forEachLane([&](Lane &lane) {
    if (std::exchange(lane.isBusy, false))
      lane.stream->post(barrier, unobserved);
  });
  if (!hasThreads())
    return;
  forEachLane([](Lane &lane) { lane.stream->waitFor(lane.stream->posted); });
  failure.check();
  for (auto next = hazards.begin(); next != hazards.end();) {
    std::erase_if(next->second, [&](const Hazard &hazard) {
      return !only || only == &hazard.lane->stream->interpreter.device;
    });
    next = next->second.empty() ? hazards.erase(next) : std::next(next);
  }
}

void Dispatcher::trim(DeviceDriver &device) {
  finish(&device);
  const DeviceScope scope(device);
  if (const std::unique_ptr<BufferPool> &pool = stations[&device].pool)
    pool->trim();
  BufferPool::of(device).trim();
}

void Dispatcher::rewind() {
  for (auto &[device, station] : stations) {
    station.turn = 0;
    for (const Lane &lane : station.lanes)
      if (lane.stream && mode.replay)
        lane.stream->interpreter.queue->startReplay();
  }
}

} // namespace tornado
