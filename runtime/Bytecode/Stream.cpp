#include "Bytecode/Stream.h"

#include "Drivers/Host/Threads.h"

namespace tornado {

/// Bounds the memory of a host that runs far ahead of the device.
static constexpr std::uint64_t maxWaitingJobs = 4096;

void FirstFailure::set(const std::string &cause) {
  const std::scoped_lock lock(mutex);
  if (!happened)
    message = cause;
  happened = true;
}

void FirstFailure::check() const {
  if (!happened)
    return;
  const std::scoped_lock lock(mutex);
  throw DataLost(message);
}

Stream::Stream(DeviceDriver &device, BufferPool &pool, FirstFailure *failure)
    : interpreter(device, pool), failure(failure) {
  try {
    if (failure) {
      const HelperThreadScope helper;
      thread = std::thread([this] { serve(); });
    }
  } catch (const std::system_error &error) {
    throw Failure(concat("starting a thread failed: ", error.what()));
  }
}

Stream::~Stream() {
  if (thread.joinable()) {
    {
      const std::scoped_lock lock(mutex);
      isClosing = true;
    }
    hasJobs.notify_one();
    thread.join();
  }
  try {
    const DeviceScope scope(interpreter.device);
    interpreter.queue->stopReplay();
    interpreter.queue->wait();
  } catch (const Failure &) {
    // Whoever needed the work has been told of its failure.
    return;
  }
}

void Stream::enqueue(Job job) {
  ++posted;
  if (posted > maxWaitingJobs && !hasInterpreted(posted - maxWaitingJobs))
    waitFor(posted - maxWaitingJobs / 2);
  {
    const std::scoped_lock lock(mutex);
    jobs.push_back(std::move(job));
  }
  hasJobs.notify_one();
}

std::uint64_t Stream::post(Program program, const Observer &observer) {
  if (failure)
    enqueue({std::move(program), observer, nullptr});
  else
    run(program, observer);
  return posted;
}

void Stream::run(const Program &program, const Observer &observer) {
  if (!failure) {
    done.store(++posted, std::memory_order_relaxed);
    const DeviceScope scope(interpreter.device);
    return interpreter.run(program, observer);
  }
  std::exception_ptr outcome;
  enqueue({program, observer, &outcome});
  waitFor(posted);
  failure->check();
  if (outcome)
    std::rethrow_exception(outcome);
}

void Stream::waitFor(std::uint64_t number) {
  if (hasInterpreted(number))
    return;
  std::unique_lock lock(mutex);
  hasProgressed.wait(lock, [&] { return hasInterpreted(number); });
}

void Stream::serve() {
  std::unique_lock lock(mutex);
  while (true) {
    hasJobs.wait(lock, [&] { return isClosing || !jobs.empty(); });
    if (jobs.empty())
      return;
    const Job &job = jobs.front();
    lock.unlock();
    perform(job);
    lock.lock();
    jobs.pop_front();
    ++done;
    hasProgressed.notify_one();
  }
}

void Stream::perform(const Job &job) {
  try {
    if (!failure->isSet()) {
      const DeviceScope scope(interpreter.device);
      interpreter.run(job.program, job.observer);
    }
  } catch (const std::exception &error) {
    if (job.outcome)
      *job.outcome = std::current_exception();
    else
      failure->set(error.what());
  }
  // No other stream may be left waiting for work that will not be done.
  if (failure->isSet())
    for (const std::shared_ptr<Signal> &signal : job.program.events)
      signal->raise(nullptr, interpreter.device);
}

} // namespace tornado
