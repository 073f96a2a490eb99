// What all calls share: the lock, the handles, and injected errors.

#include "Driver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include <pthread.h>
#include <unistd.h>

namespace cu {
namespace {

struct Fault {
  Fault() {
    const char *text = std::getenv("CUDA_DOUBLE_FAIL");
    std::istringstream fields(text ? text : "");
    char colon = 0;
    std::getline(fields, function, ':') >> number >> colon >> code;
  }

  std::string function;
  long number = 0;
  int code = 0;
};

/// Never destroyed, since exit handlers and other threads still call.
struct State {
  std::mutex mutex;
  const char *function = "";
  std::map<std::string, long, std::less<>> calls;
  std::map<Handle, std::shared_ptr<Object>> objects;
  Fault fault;
  bool isStarted = false, isForked = false;
};

State &state() {
  static auto *const all = new State;
  return *all;
}

Result injectedError(const char *name) {
  const Fault &fault = state().fault;
  if (++state().calls[name] != fault.number || fault.function != name)
    return Success;
  if (const char *path = std::getenv("CUDA_DOUBLE_FIRED"))
    std::ofstream(path) << name << '\n';
  const auto error = static_cast<Result>(fault.code);
  if (Context *context = currentContext();
      context && (error == IllegalAddress || error == LaunchTimeout ||
                  error == LaunchFailed))
    context->failure = error;
  return error;
}

Result run(const char *name, Needs needs, bool actsOnError,
           const std::function<void()> &body) {
  if (state().isForked && needs != Needs::Nothing)
    return NotInitialized;
  const std::scoped_lock lock(state().mutex);
  state().function = name;
  Result result = injectedError(name);
  require(needs == Needs::Nothing || state().isStarted,
          "cuInit must have succeeded");
  if (needs >= Needs::Context) {
    require(currentContext(), "a context must be current");
    if (!currentContext()->isActive)
      return ContextIsDestroyed;
    result = result ? result : currentContext()->failure;
  }
  try {
    if (needs == Needs::NoCapture)
      checkCaptures();
    if (!result || actsOnError)
      body();
  } catch (const Refusal &refusal) {
    return refusal.result;
  }
  return result;
}

[[gnu::destructor]] void reportCalls() {
  const char *path = std::getenv("CUDA_DOUBLE_CALLS");
  if (!path)
    return;
  const std::scoped_lock lock(state().mutex);
  std::ofstream file(path);
  for (const auto &[name, count] : state().calls)
    file << name << ' ' << count << '\n';
}

} // namespace

void require(bool holds, const std::string &rule) {
  if (holds)
    return;
  std::fprintf(stderr, "libcuda double: %s: %s\n", state().function,
               rule.c_str());
  std::abort();
}

Result call(const char *name, Needs needs, const std::function<void()> &body) {
  return run(name, needs, /*actsOnError=*/false, body);
}

Result undo(const char *name, Needs needs, const std::function<void()> &body) {
  return run(name, needs, /*actsOnError=*/true, body);
}

std::map<Handle, std::shared_ptr<Object>> &objects() { return state().objects; }

Handle add(std::shared_ptr<Object> object) {
  static std::uintptr_t last = 0x1000;
  auto *const handle = reinterpret_cast<Handle>(last += 16);
  object->context = currentContext();
  objects().emplace(handle, std::move(object));
  return handle;
}

/// Like the driver's, it starts a thread and is of no use in a forked child.
Result cuInit(unsigned flags) {
  return call(__func__, Needs::Nothing, [&] {
    require(flags == 0, "the flags must be 0");
    if (state().isForked)
      throw Refusal{NotInitialized};
    if (kindOf(0) == "none")
      throw Refusal{NoDevice};
    if (std::exchange(state().isStarted, true))
      return;
    pthread_atfork(nullptr, nullptr, [] { state().isForked = true; });
    std::thread([] {
      while (true)
        pause();
    }).detach();
  });
}

Result cuDriverGetVersion(int *version) {
  return call(__func__, Needs::Nothing, [&] { *version = 13000; });
}

Result cuGetErrorName(Result result, const char **name) {
  static constexpr std::pair<Result, const char *> names[] = {
      {InvalidValue, "CUDA_ERROR_INVALID_VALUE"},
      {OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {NotInitialized, "CUDA_ERROR_NOT_INITIALIZED"},
      {DeviceUnavailable, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
      {NoDevice, "CUDA_ERROR_NO_DEVICE"},
      {NoBinaryForGpu, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
      {JitCompilerNotFound, "CUDA_ERROR_JIT_COMPILER_NOT_FOUND"},
      {LaunchTimeout, "CUDA_ERROR_LAUNCH_TIMEOUT"},
      {LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED"}};
  *name = nullptr;
  for (const auto &[code, text] : names)
    if (code == result)
      *name = text;
  return *name ? Success : InvalidValue;
}

long doubleCalls(const char *function) {
  const std::scoped_lock lock(state().mutex);
  const auto found = state().calls.find(function);
  return found == state().calls.end() ? 0 : found->second;
}

long doubleObjects() {
  const std::scoped_lock lock(state().mutex);
  return std::ssize(objects());
}

long doubleKernelStreams() {
  const std::scoped_lock lock(state().mutex);
  return std::ranges::count_if(objects(), [](const auto &entry) {
    const auto *stream = dynamic_cast<const Stream *>(entry.second.get());
    return stream && stream->hasHadKernel;
  });
}

} // namespace cu
