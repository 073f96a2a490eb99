// A double of libcuda.so.1. It aborts, naming the rule, at a call that breaks
// one of the API's. Work on a stream is done as late as the API allows, so that
// a missing wait gives a wrong answer.
//
//   CUDA_DOUBLE_GPUS   A word for each GPU: plain (the default), watchdog,
//                      exclusive, busy (exclusive, and another process's),
//                      prohibited, old (sm_52), hopper (sm_90) or
//                      no-compiler. Or none.
//   CUDA_DOUBLE_FAIL   function:N:code. The Nth call returns that error. One
//                      that stands for a failed kernel also drops the context's
//                      pending work, and is returned from then on.
//   CUDA_DOUBLE_FIRED  A file that is created when that happens.
//   CUDA_DOUBLE_CALLS  A file for each function's number of calls, at exit.

#ifndef TORNADO_TEST_CUDA_SUPPORT_DRIVER_H
#define TORNADO_TEST_CUDA_SUPPORT_DRIVER_H

#include "Cuda.h"

#include <array>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace cu {

/// For a block whose kernel asks.
inline constexpr int maxSharedBytes = 227 << 10;

/// Ends the program unless the rule `holds`.
void require(bool holds, const std::string &rule);

/// Thrown to make a call return an error that breaks no rule.
struct Refusal {
  Result result;
};

/// What a function needs. Each includes those before it.
enum class Needs : std::uint8_t {
  Nothing,
  Init,
  /// A current context in which nothing has failed.
  Context,
  /// A stream capture may forbid it.
  NoCapture,
};

/// Runs the body of the function `name`, with the driver locked.
Result call(const char *name, Needs needs, const std::function<void()> &body);
/// For one that undoes something, and so acts even if it returns an error.
Result undo(const char *name, Needs needs, const std::function<void()> &body);

struct Context;

struct Object {
  virtual ~Object() = default;
  Context *context = nullptr;
};

struct Context : Object {
  int device = 0;
  bool isActive = false;
  unsigned retains = 0;
  Result failure = Success;
};

/// The word from CUDA_DOUBLE_GPUS.
const std::string &kindOf(int device);
/// The NN of its sm_NN.
unsigned architectureOf(int device);
/// Null if the thread has none.
Context *currentContext();

/// Those that are alive. No handle is used twice.
std::map<Handle, std::shared_ptr<Object>> &objects();
/// Gives the object to the current context.
Handle add(std::shared_ptr<Object> object);

template <typename T>
std::shared_ptr<T> findAnywhere(Handle handle) {
  const auto found = objects().find(handle);
  auto object = found == objects().end()
                    ? nullptr
                    : std::dynamic_pointer_cast<T>(found->second);
  require(object != nullptr, "a handle must be alive, and of the right kind");
  return object;
}

template <typename T>
std::shared_ptr<T> find(Handle handle) {
  std::shared_ptr<T> object = findAnywhere<T>(handle);
  require(object->context == currentContext(),
          "a handle must be of the current context");
  return object;
}

template <typename T>
void destroy(Handle handle) {
  find<T>(handle);
  objects().erase(handle);
}

using Work = std::function<void()>;

struct Stream : Object, std::enable_shared_from_this<Stream> {
  void submit(Work work);
  /// Does the first `count` pieces of work that it was ever given.
  void runUntil(std::uint64_t count);
  void finish() { runUntil(submitted); }

  std::deque<Work> pending;
  std::uint64_t submitted = 0, done = 0;
  bool hasHadKernel = false;
};

/// Does all the work of the current context.
void finishContext();
void recordEvent(Handle event, Stream &stream);
/// Throws Refusal, and spoils the capture, if one forbids an unsafe call now.
void checkCaptures();

/// A checked launch, with a copy of its arguments.
Work prepareLaunch(const KernelParameters &parameters);
void requireOwnWait(Handle function);
void submitLaunch(Stream &stream, Work launch);

/// All GPUs share one block of host memory. Its device addresses fault on the
/// host.
inline constexpr std::size_t memoryBytes = 256 << 20;
inline constexpr Address memoryStart = Address{0x5e} << 48;
std::byte *deviceMemory();

/// Holds some of the memory that cuMemGetInfo reports, as modules and graphs do.
struct Footprint {
  Footprint();
  ~Footprint();
  Footprint(const Footprint &) = delete;
  Footprint &operator=(const Footprint &) = delete;
};

} // namespace cu

#endif // TORNADO_TEST_CUDA_SUPPORT_DRIVER_H
