#include "Drivers/OpenCL/OpenCLQueue.h"

namespace tornado::opencl {
namespace {

using std::chrono::nanoseconds;

struct OpenCLEvent : Event {
  explicit OpenCLEvent(cl_event handle) : handle(handle) {}

  void wait() const override {
    cl_event event = handle.get();
    check(api().clWaitForEvents(1, &event), "waiting for the device");
  }

  nanoseconds timeOf(cl_profiling_info moment) const {
    cl_ulong time = 0;
    check(api().clGetEventProfilingInfo(handle.get(), moment, sizeof time,
                                        &time, nullptr),
          "reading the device's clock");
    return nanoseconds(time);
  }

  Owned<cl_event> handle;
};

/// Holds the events of its commands, since a marker has no dependable times.
struct OpenCLTiming : Timing {
  explicit OpenCLTiming(std::vector<OpenCLTiming *> &running)
      : running(&running) {
    running.push_back(this);
  }
  ~OpenCLTiming() override { OpenCLTiming::stop(); }

  void stop() override {
    if (running)
      std::erase(*std::exchange(running, nullptr), this);
  }

  Span read() const override {
    if (commands.empty())
      return {began};
    nanoseconds queued = nanoseconds::max(), start = queued, end{};
    for (const OpenCLEvent &command : commands) {
      command.wait();
      queued = std::min(queued, command.timeOf(CL_PROFILING_COMMAND_QUEUED));
      start = std::min(start, command.timeOf(CL_PROFILING_COMMAND_START));
      end = std::max(end, command.timeOf(CL_PROFILING_COMMAND_END));
    }
    return {began + (start - queued), end - start};
  }

  std::vector<OpenCLTiming *> *running;
  /// When the first command was queued, by the host's clock.
  Clock::time_point began = Clock::now();
  std::vector<OpenCLEvent> commands;
};

class OpenCLQueue : public Queue {
public:
  explicit OpenCLQueue(Owned<cl_command_queue> queue)
      : queue(std::move(queue)) {}

  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    enqueue("a copy to the device", false, api().clEnqueueWriteBuffer,
            handleOf(to), CL_TRUE, offset, from.size(),
            hostPointer(from.begin));
  }

  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    enqueue("a copy from the device", false, api().clEnqueueReadBuffer,
            handleOf(from), CL_TRUE, offset, to.size(), hostPointer(to.begin));
  }

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    enqueue("a copy on the device", false, api().clEnqueueCopyBuffer,
            handleOf(from), handleOf(to), fromOffset, toOffset, size);
  }

  void publish(const Buffer &buffer) override {
    cl_int status = CL_SUCCESS;
    void *mapped = api().clEnqueueMapBuffer(
        queue.get(), handleOf(buffer), CL_FALSE, CL_MAP_READ, 0, buffer.size, 0,
        nullptr, nullptr, &status);
    check(status, "mapping a buffer");
    check(api().clEnqueueUnmapMemObject(queue.get(), handleOf(buffer), mapped,
                                        0, nullptr, nullptr),
          "unmapping a buffer");
  }

  void launch(const Kernel &kernel, const Geometry &geometry,
              std::span<const KernelArgument> arguments) override {
    // A driver may queue without limit, and keep memory for every command.
    if (++queued > maxQueued)
      wait();
    Size3 global;
    for (std::size_t axis = 0; axis < global.size(); ++axis)
      global[axis] = geometry.groups[axis] * geometry.groupSize[axis];
    {
      const auto &own = static_cast<const OpenCLKernel &>(kernel);
      const std::scoped_lock lock(own.mutex);
      setArguments(own.handle.get(), arguments);
      // If that launch has failed, its own queue reports it.
      if (cl_event last = own.lastLaunch.get(); last && own.lastQueue != this)
        api().clWaitForEvents(1, &last);
      own.lastQueue = this;
      Owned<cl_event> event =
          enqueue("the launch", own.runsOnOneQueue,
                  api().clEnqueueNDRangeKernel, own.handle.get(), 3U, nullptr,
                  global.data(), geometry.groupSize.data());
      if (own.runsOnOneQueue)
        own.lastLaunch = std::move(event);
    }
    // A failure here shows again at the next wait.
    api().clFlush(queue.get());
  }

  void wait() override {
    queued = 0;
    check(api().clFinish(queue.get()), "the kernel");
  }

  std::unique_ptr<Event> record() override {
    cl_event event = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, &event),
          "recording an event");
    api().clFlush(queue.get());
    return std::make_unique<OpenCLEvent>(event);
  }

  /// Each queue that has another to wait for has a thread of its own.
  void waitFor(const Event &event) override { event.wait(); }

  std::unique_ptr<Timing> startTiming() override {
    return std::make_unique<OpenCLTiming>(timings);
  }

private:
  static constexpr unsigned maxQueued = 1024;

  static void setArguments(cl_kernel kernel,
                           std::span<const KernelArgument> arguments) {
    cl_uint position = 0;
    auto pass = [&](std::size_t size, const void *value) {
      check(api().clSetKernelArg(kernel, position++, size, value),
            "setting a kernel argument");
    };
    // OpenCL 1.2 cannot offset a buffer argument, so the kernel does.
    for (const KernelArgument &argument : arguments) {
      if (argument.isPointer) {
        cl_mem memory = argument.buffer ? handleOf(*argument.buffer) : nullptr;
        pass(sizeof(cl_mem), static_cast<const void *>(&memory));
      }
      pass(argument.isPointer ? sizeof(cl_long) : argument.size,
           &argument.bits);
    }
  }

  template <typename Command, typename... Arguments>
  /// Returns the command's event, if there is a use for it.
  Owned<cl_event> enqueue(const char *action, bool wantsEvent, Command command,
                          Arguments... arguments) {
    cl_event event = nullptr;
    check(command(queue.get(), arguments..., 0, nullptr,
                  timings.empty() && !wantsEvent ? nullptr : &event),
          action);
    if (!event)
      return nullptr;
    const std::scoped_lock lock(mutex);
    for (OpenCLTiming *timing : timings) {
      api().clRetainEvent(event);
      timing->commands.emplace_back(event);
    }
    return Owned<cl_event>(event);
  }

  Owned<cl_command_queue> queue;
  unsigned queued = 0;
  std::vector<OpenCLTiming *> timings;
  /// Staged copies add to the timings from several threads.
  std::mutex mutex;
};

} // namespace

std::unique_ptr<Queue> makeQueue(Owned<cl_command_queue> queue) {
  return std::make_unique<OpenCLQueue>(std::move(queue));
}

} // namespace tornado::opencl
