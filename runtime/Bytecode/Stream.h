#ifndef TORNADO_RUNTIME_BYTECODE_STREAM_H
#define TORNADO_RUNTIME_BYTECODE_STREAM_H

#include "Bytecode/Interpreter.h"
#include "Bytecode/Signal.h"

#include <deque>
#include <thread>

namespace tornado {

/// The first failure among some streams. After it they skip their work.
class FirstFailure {
public:
  void set(const std::string &cause);
  bool isSet() const { return happened; }
  /// Throws DataLost if there is one.
  void check() const;

private:
  mutable std::mutex mutex;
  std::string message;
  std::atomic<bool> happened = false;
};

/// An interpreter, and perhaps a thread of its own to run it on. One other
/// thread hands it programs.
class Stream {
public:
  /// With no `failure` to report to, programs run on the caller's thread.
  Stream(DeviceDriver &device, BufferPool &pool, FirstFailure *failure);
  ~Stream();

  /// Returns the program's number, counting from one.
  std::uint64_t post(Program program, const Observer &observer);
  /// Waits until it is interpreted, and throws what that throws.
  void run(const Program &program, const Observer &observer);
  /// Waits until that program is interpreted. Its kernels may still be running.
  void waitFor(std::uint64_t number);
  bool hasInterpreted(std::uint64_t number) const { return done >= number; }

  /// The number of the last program.
  std::uint64_t posted = 0;
  /// Others may use it only while the stream has interpreted all it was given.
  Interpreter interpreter;

private:
  struct Job {
    Program program;
    Observer observer;
    /// Takes the failure of a job that is waited for.
    std::exception_ptr *outcome;
  };

  void enqueue(Job job);
  void serve();
  void perform(const Job &job);

  FirstFailure *failure;
  std::mutex mutex;
  std::condition_variable hasJobs, hasProgressed;
  std::deque<Job> jobs;
  std::atomic<std::uint64_t> done = 0;
  bool isClosing = false;
  std::thread thread;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_STREAM_H
