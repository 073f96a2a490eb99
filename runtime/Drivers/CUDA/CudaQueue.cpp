#include "Drivers/CUDA/CudaQueue.h"

#include "Drivers/CUDA/Replay.h"
#include "Support/Failure.h"

#include <optional>

namespace tornado::cuda {
namespace {

using std::chrono::nanoseconds;

Address addressOf(const Buffer &buffer) {
  return static_cast<const CudaBuffer &>(buffer).address;
}

Stream createStream() {
  constexpr unsigned nonBlocking = 1;
  Stream stream = nullptr;
  check(api().cuStreamCreate(&stream, nonBlocking), "creating a stream");
  return stream;
}

/// An event of the driver's. They are reused, and never destroyed.
struct Marker {
  explicit Marker(bool isTimed) {
    constexpr unsigned withoutTiming = 2;
    check(api().cuEventCreate(&handle, isTimed ? 0 : withoutTiming),
          "creating an event");
  }

  void record(Stream stream) const {
    check(api().cuEventRecord(handle, stream), "recording an event");
  }
  void wait(const char *action = "the kernel") const {
    check(api().cuEventSynchronize(handle), action);
  }

  nanoseconds since(const Marker &earlier) const {
    float milliseconds = 0;
    check(api().cuEventElapsedTime(&milliseconds, earlier.handle, handle),
          "reading the device's clock");
    return std::chrono::duration_cast<nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

  EventHandle handle = nullptr;
};

struct CudaEvent : Event {
  void wait() const override { marker->wait(); }
  Shelf<Marker>::Loan marker;
};

/// One moment on the clocks of both the device and the host.
struct Anchor {
  Shelf<Marker>::Loan marker;
  Clock::time_point time;
};

class CudaQueue : public Queue {
public:
  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    check(api().cuMemcpyHtoDAsync_v2(addressOf(to) + offset,
                                     hostPointer(from.begin), from.size(),
                                     flushed()),
          "a copy to the device");
    // The call returns early if the program has pinned this memory.
    check(api().cuStreamSynchronize(stream), "a copy to the device");
  }

  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    check(api().cuMemcpyDtoHAsync_v2(hostPointer(to.begin),
                                     addressOf(from) + offset, to.size(),
                                     flushed()),
          "a copy from the device");
    check(api().cuStreamSynchronize(stream), "a copy from the device");
  }

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    check(api().cuMemcpyDtoDAsync_v2(addressOf(to) + toOffset,
                                     addressOf(from) + fromOffset, size,
                                     flushed()),
          "a copy on the device");
  }

  void publish(const Buffer &) override { refuseSharing(); }

  void launch(const Kernel &kernel, const Geometry &geometry,
              std::span<const KernelArgument> arguments) override {
    // Once the launch is held, its failure would be a loss of data.
    if (arguments.size() > Command::maxWords)
      throw Failure("the loop uses more values than a kernel can take");
    Command &command = replay ? replay->hold() : direct;
    command.function = static_cast<const CudaKernel &>(kernel).function;
    command.geometry = geometry;
    command.words.clear();
    for (const KernelArgument &argument : arguments)
      command.words.push_back(
          argument.bits + (argument.buffer ? addressOf(*argument.buffer) : 0));
    if (!replay)
      command.send(stream);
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
            flushed(), static_cast<const CudaEvent &>(event).marker->handle, 0),
        "waiting for an event");
  }

  std::unique_ptr<Timing> startTiming() override {
    return std::make_unique<CudaTiming>(*this);
  }

  void startReplay() override {
    if (!replay && api().hasGraphs)
      replay.emplace(stream);
    if (replay)
      replay->rewind();
  }

  void stopReplay() noexcept override { replay.reset(); }

  /// The stream, with no launch held back from it.
  Stream flushed() {
    if (replay)
      replay->flush();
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
    Shelf<Marker>::Loan started, stopped;
  };

  Shelf<Marker>::Loan borrowMarker(bool isTimed) {
    return (isTimed ? timedMarkers : plainMarkers).borrow([&] {
      return std::make_unique<Marker>(isTimed);
    });
  }

  Shelf<Marker>::Loan stamp() {
    Shelf<Marker>::Loan marker = borrowMarker(/*isTimed=*/true);
    if (replay)
      replay->hold() = {.event = marker->handle};
    else
      marker->record(stream);
    return marker;
  }

  /// The driver gives times as floats, which blur far from their origin.
  std::shared_ptr<Anchor> recentAnchor() {
    if (anchor && Clock::now() - anchor->time < std::chrono::seconds(1))
      return anchor;
    if (!idleStream)
      idleStream = createStream();
    Shelf<Marker>::Loan marker = borrowMarker(/*isTimed=*/true);
    marker->record(idleStream);
    marker->wait();
    return anchor = std::make_shared<Anchor>(
               Anchor{std::move(marker), Clock::now()});
  }

  Stream stream = createStream();
  Stream idleStream = nullptr;
  Shelf<Marker> plainMarkers, timedMarkers;
  std::shared_ptr<Anchor> anchor;
  std::optional<Replay> replay;
  /// Reused, so that a launch allocates nothing.
  Command direct;
};

class CudaStaging : public Staging {
public:
  CudaStaging(Context context, std::uint64_t size) : context(context) {
    check(api().cuMemHostAlloc(reinterpret_cast<void **>(&data), size, 0),
          "allocating pinned memory");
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
    check(api().cuCtxSetCurrent(context), "entering the context");
    {
      auto &own = static_cast<CudaQueue &>(queue);
      const std::scoped_lock lock(own.mutex);
      Stream stream = own.flushed();
      check(start(arguments..., stream), action);
      done.record(stream);
    }
    done.wait(action);
  }

  Context context;
  Marker done{/*isTimed=*/false};
};

} // namespace

std::unique_ptr<Queue> makeQueue() { return std::make_unique<CudaQueue>(); }

std::unique_ptr<Staging> makeStaging(Context context, std::uint64_t size) {
  return std::make_unique<CudaStaging>(context, size);
}

void refuseSharing() {
  throw Failure("a CUDA device cannot work on host memory in place");
}

} // namespace tornado::cuda
