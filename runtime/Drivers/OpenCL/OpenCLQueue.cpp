#include "Drivers/OpenCL/OpenCLQueue.h"

#include "Drivers/Host/DriverCall.h"

#include <atomic>
#include <cstring>
#include <thread>

namespace tornado::opencl {
namespace {

using std::chrono::nanoseconds;

struct OpenCLEvent : Event {
  OpenCLEvent(cl_event handle, PendingCommands &pending)
      : handle(handle), pending(pending) {}

  void wait() const override {
    cl_event event = handle.get();
    pending.review(api().clWaitForEvents(1, &event));
  }

  Owned<cl_event> handle;
  PendingCommands &pending;
};

nanoseconds timeOf(cl_event event, cl_profiling_info moment) {
  cl_ulong time = 0;
  check(
      api().clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr),
      "reading the device's clock");
  return nanoseconds(time);
}

Owned<cl_event> retain(cl_event event) {
  api().clRetainEvent(event);
  return Owned<cl_event>(event);
}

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
    for (const Owned<cl_event> &command : commands) {
      cl_event event = command.get();
      check(api().clWaitForEvents(1, &event), "waiting for the device");
      queued = std::min(queued, timeOf(event, CL_PROFILING_COMMAND_QUEUED));
      start = std::min(start, timeOf(event, CL_PROFILING_COMMAND_START));
      end = std::max(end, timeOf(event, CL_PROFILING_COMMAND_END));
    }
    return {began + (start - queued), end - start};
  }

  std::vector<OpenCLTiming *> *running;
  /// When the first command was queued, by the host's clock.
  Clock::time_point began = Clock::now();
  std::vector<Owned<cl_event>> commands;
};

class OpenCLQueue : public Queue {
public:
  OpenCLQueue(Owned<cl_command_queue> queue, Habits habits,
              PendingCommands &pending)
      : queue(std::move(queue)), habits(habits), pending(pending) {}

  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    enqueue("a copy to the device", false, api().clEnqueueWriteBuffer,
            handleOf(to), CL_TRUE, offset, from.size(),
            hostPointer(from.begin));
    queued = 0;
  }

  /// Nothing reaches the host until the kernels before it are known to have
  /// run. A small copy takes a detour, which is cheaper than another wait.
  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    std::array<std::byte, 4096> detour;
    const bool isSmall = to.size() <= detour.size();
    if (!isSmall && !pending.empty())
      pending.review(api().clFinish(queue.get()));
    pending.checkNoneFailed();
    enqueue("a copy from the device", false, api().clEnqueueReadBuffer,
            handleOf(from), CL_TRUE, offset, to.size(),
            isSmall ? detour.data() : hostPointer(to.begin));
    queued = 0;
    if (!isSmall)
      return;
    pending.review(CL_SUCCESS);
    std::memcpy(hostPointer(to.begin), detour.data(), to.size());
  }

  void uploadRuns(const Buffer &to, Runs runs, const std::byte *from) override {
    const Runs last = copyAllButLast(
        "a copy to the device", api().clEnqueueWriteBufferRect, to, runs, from);
    Queue::uploadRuns(to, last, from + (runs.count - 1) * runs.width);
  }

  void downloadRuns(const Buffer &from, Runs runs, std::byte *to) override {
    const Runs last =
        copyAllButLast("a copy from the device", api().clEnqueueReadBufferRect,
                       from, runs, to);
    Queue::downloadRuns(from, last, to + (runs.count - 1) * runs.width);
  }

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    watch(enqueue("a copy on the device", !habits.failsWaits,
                  api().clEnqueueCopyBuffer, handleOf(from), handleOf(to),
                  fromOffset, toOffset, size));
  }

  void fill(const Buffer &to, std::uint64_t offset, std::uint64_t size,
            std::uint64_t pattern, unsigned width) override {
    watch(enqueue("a fill on the device", !habits.failsWaits,
                  api().clEnqueueFillBuffer, handleOf(to), &pattern, width,
                  offset, size));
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
    pending.checkNoneFailed();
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
      if (cl_event last = own.lastLaunch.get(); last && own.lastQueue != this)
        api().clWaitForEvents(1, &last);
      own.lastQueue = this;
      Owned<cl_event> event = send(own, global, geometry.groupSize);
      if (habits.runsKernelOnOneQueue)
        own.lastLaunch = retain(event.get());
      watch(std::move(event));
    }
    // A flush can cost as much as a launch, so those that follow a backlog
    // share one. A failure here shows again at the next wait.
    if (queued <= launchesPerFlush || queued % launchesPerFlush == 0)
      api().clFlush(queue.get());
  }

  void wait() override {
    queued = 0;
    pending.review(api().clFinish(queue.get()));
  }

  std::unique_ptr<Event> record() override {
    cl_event event = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, &event),
          "recording an event");
    api().clFlush(queue.get());
    return std::make_unique<OpenCLEvent>(event, pending);
  }

  /// Each queue that has another to wait for has a thread of its own.
  void waitFor(const Event &event) override { event.wait(); }

  std::unique_ptr<Timing> startTiming() override {
    return std::make_unique<OpenCLTiming>(timings);
  }

  detail::NativeHandles handles() override {
    detail::NativeHandles all{Backend::OpenCL, nullptr, queue.get()};
    for (const auto &[name, handle] :
         {std::pair(CL_QUEUE_CONTEXT, &all.context),
          std::pair(CL_QUEUE_DEVICE, &all.device)})
      check(api().clGetCommandQueueInfo(queue.get(), name, sizeof *handle,
                                        static_cast<void *>(handle), nullptr),
            "a query");
    return all;
  }

private:
  static constexpr unsigned maxQueued = 1024, launchesPerFlush = 8;

  /// A driver may take the buffer as rows of one stride each, and refuse a box
  /// that crosses their ends, or whose last row is short. Returns the last run.
  template <typename Command, typename Byte>
  Runs copyAllButLast(const char *action, Command command, const Buffer &buffer,
                      Runs runs, Byte *host) {
    const std::uint64_t rows = runs.count - 1;
    for (std::uint64_t done = 0; rows && done < runs.width;) {
      const std::uint64_t start = runs.offset + done, x = start % runs.stride;
      const Size3 origin{x, start / runs.stride, 0}, hostOrigin{done, 0, 0},
          box{std::min(runs.width - done, runs.stride - x), rows, 1};
      enqueue(action, false, command, handleOf(buffer), CL_TRUE, origin.data(),
              hostOrigin.data(), box.data(), runs.stride, 0, runs.width, 0,
              host);
      done += box[0];
    }
    return {runs.offset + rows * runs.stride, runs.width, runs.stride, 1};
  }

  static void setArguments(cl_kernel kernel,
                           std::span<const KernelArgument> arguments) {
    cl_uint position = 0;
    auto pass = [&](std::size_t size, const void *value) {
      check(api().clSetKernelArg(kernel, position++, size, value),
            "setting a kernel argument");
    };
    // OpenCL 1.2 cannot offset a buffer argument, so the kernel does.
    for (const KernelArgument &argument : arguments) {
      if (argument.size == KernelArgument::localMemory) {
        pass(argument.bits, nullptr);
        continue;
      }
      if (argument.isPointer) {
        cl_mem memory = argument.buffer ? handleOf(*argument.buffer) : nullptr;
        pass(sizeof(cl_mem), static_cast<const void *>(&memory));
      }
      if (argument.size != KernelArgument::wholeBuffer)
        pass(argument.isPointer ? sizeof(cl_long) : argument.size,
             &argument.bits);
    }
  }

  Owned<cl_event> send(const OpenCLKernel &kernel, const Size3 &global,
                       const Size3 &group) {
    auto start = [&] {
      return enqueue("the launch", !habits.failsWaits,
                     api().clEnqueueNDRangeKernel, kernel.handle.get(), 3U,
                     nullptr, global.data(), group.data());
    };
    // PoCL has a form for grids whose sizes fit 16 bits.
    const auto form = habits.linksAtLaunch
                          ? std::pair(group, std::ranges::max(global) < 65535)
                          : std::pair(Size3{}, false);
    if (kernel.compiledForms.contains(form))
      return start();
    if (!kernel.isUnlinkable) {
      habits.checkCanLoadKernel();
      // Signals are not to be held back while earlier kernels run.
      if (habits.linksAtLaunch)
        wait();
      const DriverCall call(DriverCall::Compiling);
      Owned<cl_event> event = start();
      kernel.isUnlinkable = habits.linksAtLaunch && !awaitLink(event.get());
      if (!kernel.isUnlinkable) {
        kernel.compiledForms.insert(form);
        return event;
      }
    }
    throw Failure("the driver failed to link the kernel");
  }

  /// Waits until the kernel starts. False if it never will.
  bool awaitLink(cl_event launch) {
    constexpr cl_int poclFailed = -1;
    api().clFlush(queue.get());
    // PoCL passes through CL_RUNNING on its way to that failure.
    for (bool hasStarted = false;;) {
      const cl_int status = statusOf(launch);
      if (status <= CL_COMPLETE || hasStarted)
        return status != poclFailed;
      hasStarted = status == CL_RUNNING;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }

  void watch(Owned<cl_event> event) {
    if (!habits.failsWaits)
      pending.add(std::move(event));
  }

  /// Returns the command's event, if there is a use for it.
  template <typename Command, typename... Arguments>
  Owned<cl_event> enqueue(const char *action, bool wantsEvent, Command command,
                          Arguments... arguments) {
    cl_event event = nullptr;
    check(command(queue.get(), arguments..., 0, nullptr,
                  timings.empty() && !wantsEvent ? nullptr : &event),
          action);
    if (!event)
      return nullptr;
    const std::scoped_lock lock(mutex);
    for (OpenCLTiming *timing : timings)
      timing->commands.push_back(retain(event));
    return Owned<cl_event>(event);
  }

  Owned<cl_command_queue> queue;
  const Habits habits;
  PendingCommands &pending;
  /// Launches since the queue was last known to be empty.
  std::atomic<unsigned> queued = 0;
  std::vector<OpenCLTiming *> timings;
  /// Staged copies add to the timings from several threads.
  std::mutex mutex;
};

} // namespace

void Habits::checkCanLoadKernel() const {
  if (linksAtLaunch && holdsDynamicLinker())
    throw Failure("PoCL cannot load a kernel while this thread loads or "
                  "unloads a library");
}

std::unique_ptr<Queue> makeQueue(Owned<cl_command_queue> queue, Habits habits,
                                 PendingCommands &pending) {
  return std::make_unique<OpenCLQueue>(std::move(queue), habits, pending);
}

} // namespace tornado::opencl
