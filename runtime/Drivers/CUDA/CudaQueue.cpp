#include "Drivers/CUDA/CudaQueue.h"

#include "Drivers/CUDA/Replay.h"
#include "Drivers/Host/DriverCall.h"
#include "Support/Failure.h"

#include <cstring>
#include <optional>

namespace tornado::cuda {
namespace {

using std::chrono::nanoseconds;

constexpr std::uint64_t smallCopy = 16384;

Address addressOf(const Buffer &buffer) {
  return static_cast<const CudaBuffer &>(buffer).address;
}

Copy2D::Side onHost(const std::byte *bytes, Runs runs) {
  return {.memory = Copy2D::Host, .host = bytes, .pitch = runs.width};
}

Copy2D::Side onDevice(const Buffer &buffer, Runs runs) {
  return {.memory = Copy2D::Device,
          .device = addressOf(buffer) + runs.offset,
          .pitch = runs.stride};
}

struct OwnedStream : Owned<Stream> {
  static constexpr unsigned nonBlocking = 1;

  explicit OwnedStream(Context &context)
      : Owned(context, "creating a stream", api().cuStreamDestroy_v2,
              api().cuStreamCreate, nonBlocking) {}
};

/// An event of the driver's. It may be waited for and read in any context.
struct Marker : Owned<EventHandle> {
  static constexpr unsigned withoutTiming = 2;

  Marker(Context &context, bool isTimed)
      : Owned(context, "creating an event", api().cuEventDestroy_v2,
              api().cuEventCreate, isTimed ? 0 : withoutTiming) {}

  void record(Stream stream) const {
    check(api().cuEventRecord(get(), stream), "recording an event");
  }
  void wait(const char *action = "the kernel") const {
    const ContextScope scope(context);
    check(api().cuEventSynchronize(get()), action);
  }

  nanoseconds since(const Marker &earlier) const {
    const ContextScope scope(context);
    float milliseconds = 0;
    check(api().cuEventElapsedTime(&milliseconds, earlier.get(), get()),
          "reading the device's clock");
    return std::chrono::duration_cast<nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }
};

struct CudaEvent : Event {
  void wait() const override { marker->wait(); }
  Pool<Marker>::Loan marker;
};

/// One moment on the clocks of both the device and the host.
struct Anchor {
  Pool<Marker>::Loan marker;
  Clock::time_point time;
};

class CudaQueue : public Queue {
public:
  explicit CudaQueue(Context &context) : context(context) {}

  /// The driver takes pageable bytes at once, and pinned ones only in their
  /// turn. The program may have pinned its own.
  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    std::array<std::byte, smallCopy> pageable;
    const void *source = hostPointer(from.begin);
    const bool waits = !isAlone || from.size() > smallCopy;
    if (!waits)
      source = std::memcpy(pageable.data(), source, from.size());
    check(api().cuMemcpyHtoDAsync_v2(addressOf(to) + offset, source,
                                     from.size(), flushed()),
          "a copy to the device");
    if (waits)
      check(api().cuStreamSynchronize(stream), "a copy to the device");
  }

  /// A reduction's result arrives sooner in pinned memory.
  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    void *const target = hostPointer(to.begin), *const landing =
                                                    to.size() <= smallCopy
                                                        ? pinned()
                                                        : target;
    check(api().cuMemcpyDtoHAsync_v2(landing, addressOf(from) + offset,
                                     to.size(), flushed()),
          "a copy from the device");
    check(api().cuStreamSynchronize(stream), "a copy from the device");
    if (landing != target)
      std::memcpy(target, landing, to.size());
  }

  void uploadRuns(const Buffer &to, Runs runs, const std::byte *from) override {
    copy2D({onHost(from, runs), onDevice(to, runs), runs.width, runs.count},
           "a copy to the device");
  }

  void downloadRuns(const Buffer &from, Runs runs, std::byte *to) override {
    copy2D({onDevice(from, runs), onHost(to, runs), runs.width, runs.count},
           "a copy from the device");
  }

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    check(api().cuMemcpyDtoDAsync_v2(addressOf(to) + toOffset,
                                     addressOf(from) + fromOffset, size,
                                     flushed()),
          "a copy on the device");
  }

  void fill(const Buffer &to, std::uint64_t offset, std::uint64_t size,
            std::uint64_t pattern, unsigned width) override {
    constexpr const char *action = "a fill on the device";
    const Address start = addressOf(to) + offset;
    const auto low = static_cast<unsigned>(pattern),
               high = static_cast<unsigned>(pattern >> 32);
    if (width == 1)
      return check(api().cuMemsetD8Async(start, low, size, flushed()), action);
    if (width == 2)
      return check(api().cuMemsetD16Async(start, low, size / 2, flushed()),
                   action);
    check(api().cuMemsetD32Async(start, low, size / 4, flushed()), action);
    if (width == 8 && high != low)
      check(
          api().cuMemsetD2D32Async(start + 4, 8, high, 1, size / 8, flushed()),
          action);
  }

  void publish(const Buffer &) override {}

  void launch(const Kernel &kernel, const Geometry &geometry,
              std::span<const KernelArgument> arguments) override {
    // Once the launch is held, its failure would be a loss of data.
    if (arguments.size() > Command::maxWords)
      throw Failure("the loop uses more values than a kernel can take");
    const auto &own = static_cast<const CudaKernel &>(kernel);
    unsigned sharedBytes = own.sharedBytes;
    for (const KernelArgument &argument : arguments)
      if (argument.size == KernelArgument::localMemory)
        own.allow(sharedBytes = argument.bits);
    Replay *held = holder();
    Command &command = held ? held->hold() : direct;
    command.function = own.function;
    command.geometry = geometry;
    command.sharedBytes = sharedBytes;
    command.startsEarly =
        own.waitsItself &&
        geometry.groups[0] * geometry.groups[1] * geometry.groups[2] <=
            Kernel::mostEarlyGroups;
    command.words.clear();
    for (const KernelArgument &argument : arguments)
      if (argument.size != KernelArgument::localMemory)
        command.words.push_back(
            argument.bits +
            (argument.buffer ? addressOf(*argument.buffer) : 0));
    if (held) {
      command.module = own.module;
    } else if (own.wasLaunched.load(std::memory_order_relaxed)) {
      command.send(flushed());
    } else {
      flushed();
      const DriverCall call(DriverCall::Compiling);
      command.send(stream);
      own.wasLaunched = true;
    }
  }

  void wait() override {
    check(api().cuStreamSynchronize(flushed()), "the kernel");
  }

  std::unique_ptr<Event> record() override {
    auto event = std::make_unique<CudaEvent>();
    event->marker = borrowMarker(/*isTimed=*/false);
    event->marker->record(flushed());
    return event;
  }

  void waitFor(const Event &event) override {
    check(
        api().cuStreamWaitEvent(
            flushed(), static_cast<const CudaEvent &>(event).marker->get(), 0),
        "waiting for an event");
  }

  std::unique_ptr<Timing> startTiming() override {
    return std::make_unique<CudaTiming>(*this);
  }

  void startReplay() override {
    if (!replay && api().hasGraphs)
      replay.emplace(context, flushed(), Replay::InRounds);
    if (replay)
      replay->rewind();
  }

  void stopReplay() noexcept override { replay.reset(); }

  void sendRepeats() override {
    if (repeats)
      repeats->flush();
  }

  detail::NativeHandles handles() override {
    return {Backend::PTX, context.get(), flushed()};
  }

  void borrow(Stream other) override {
    if (!handover)
      handover.emplace(context, /*isTimed=*/false);
    if (!isBehind)
      handover->record(flushed());
    follow(other);
    stream = other;
  }

  /// The program may destroy its stream, and may never use ours again.
  void giveBack() override {
    Stream other = std::exchange(stream, ownedStream.get());
    if (handover)
      handover->record(other);
    isBehind = true;
  }

  void awaitProgram(detail::StreamChoice choice) override {
    check(choice.isSet ? api().cuStreamSynchronize(choice.stream)
                       : api().cuCtxSynchronize(),
          "the program's own work on the GPU");
  }

  /// The stream, with no launch held back from it.
  Stream flushed() {
    if (isBehind)
      follow(stream);
    if (replay)
      replay->flush();
    sendRepeats();
    return stream;
  }

  /// Staged copies come from several threads.
  std::mutex mutex;

private:
  struct CudaTiming : Timing {
    explicit CudaTiming(CudaQueue &queue)
        : queue(queue), anchor(queue.recentAnchor()), started(queue.stamp()) {}

    void stop() override { stopped = queue.stamp(); }

    Span read() const override {
      stopped->wait();
      return {anchor->time + started->since(*anchor->marker),
              stopped->since(*started)};
    }

    CudaQueue &queue;
    std::shared_ptr<Anchor> anchor;
    Pool<Marker>::Loan started, stopped;
  };

  void *pinned() {
    if (!pinnedPage)
      pinnedPage.emplace(context, "allocating pinned memory",
                         api().cuMemFreeHost, api().cuMemHostAlloc, smallCopy,
                         0U);
    return pinnedPage->get();
  }

  void copy2D(const Copy2D &copy, const char *action) {
    check(api().cuMemcpy2DAsync_v2(&copy, flushed()), action);
    check(api().cuStreamSynchronize(stream), action);
  }

  void follow(Stream follower) {
    if (handover)
      check(api().cuStreamWaitEvent(follower, handover->get(), 0),
            "waiting for an event");
    isBehind = false;
  }

  /// What holds the next launch back, if anything does.
  Replay *holder() {
    if (isBehind || stream != ownedStream.get())
      return nullptr;
    if (replay)
      return &*replay;
    if (!isRepeating || !api().hasGraphs)
      return nullptr;
    return repeats ? &*repeats
                   : &repeats.emplace(context, stream, Replay::Unasked);
  }

  Pool<Marker>::Loan borrowMarker(bool isTimed) {
    return (isTimed ? timedMarkers : plainMarkers).borrow([&] {
      return std::make_unique<Marker>(context, isTimed);
    });
  }

  Pool<Marker>::Loan stamp() {
    Pool<Marker>::Loan marker = borrowMarker(/*isTimed=*/true);
    if (replay)
      replay->hold() = {.event = marker->get()};
    else
      marker->record(flushed());
    return marker;
  }

  /// The driver gives times as floats, which blur far from their origin.
  std::shared_ptr<Anchor> recentAnchor() {
    if (anchor && Clock::now() - anchor->time < std::chrono::seconds(1))
      return anchor;
    if (!idleStream)
      idleStream.emplace(context);
    Pool<Marker>::Loan marker = borrowMarker(/*isTimed=*/true);
    marker->record(idleStream->get());
    marker->wait();
    return anchor = std::make_shared<Anchor>(
               Anchor{std::move(marker), Clock::now()});
  }

  Context &context;
  OwnedStream ownedStream{context};
  Stream stream = ownedStream.get();
  /// Recorded where the commands last left a stream, and whether ours has yet
  /// to wait for that.
  std::optional<Marker> handover;
  bool isBehind = false;
  std::optional<OwnedStream> idleStream;
  std::optional<Owned<void *>> pinnedPage;
  Pool<Marker> plainMarkers, timedMarkers;
  std::shared_ptr<Anchor> anchor;
  std::optional<Replay> replay, repeats;
  /// Reused, so that a launch allocates nothing.
  Command direct;
};

class CudaStaging : public Staging {
public:
  CudaStaging(Context &context, std::uint64_t size)
      : memory(context, "allocating pinned memory", api().cuMemFreeHost,
               api().cuMemHostAlloc, size, 0U),
        done(context, /*isTimed=*/false) {
    data = static_cast<std::byte *>(memory.get());
  }

  void upload(Queue &queue, const Buffer &to, std::uint64_t offset,
              std::uint64_t size) override {
    copy(queue, "a copy to the device", api().cuMemcpyHtoDAsync_v2,
         addressOf(to) + offset, data, size);
  }

  void download(Queue &queue, const Buffer &from, std::uint64_t offset,
                std::uint64_t size) override {
    copy(queue, "a copy from the device", api().cuMemcpyDtoHAsync_v2, data,
         addressOf(from) + offset, size);
  }

private:
  /// Waits for this copy alone, while other threads queue theirs.
  template <typename Start, typename... Arguments>
  void copy(Queue &queue, const char *action, Start start,
            Arguments... arguments) {
    const ContextScope scope(memory.context);
    {
      auto &own = static_cast<CudaQueue &>(queue);
      const std::scoped_lock lock(own.mutex);
      Stream stream = own.flushed();
      check(start(arguments..., stream), action);
      done.record(stream);
    }
    done.wait(action);
  }

  Owned<void *> memory;
  Marker done;
};

} // namespace

std::unique_ptr<Queue> makeQueue(Context &context) {
  return std::make_unique<CudaQueue>(context);
}

std::unique_ptr<Staging> makeStaging(Context &context, std::uint64_t size) {
  return std::make_unique<CudaStaging>(context, size);
}

void CudaKernel::allow(unsigned bytes) const {
  const std::scoped_lock lock(mutex);
  if (bytes > allowed)
    check(api().cuFuncSetAttribute(function,
                                   attribute::functionMaxDynamicSharedBytes,
                                   static_cast<int>(bytes)),
          "loading the kernel");
  allowed = std::max(allowed, bytes);
}

} // namespace tornado::cuda
