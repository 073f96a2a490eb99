// GPUs and their contexts.

#include "Driver.h"

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>

namespace cu {
namespace {

const std::vector<std::string> &kinds() {
  static const auto *const all = [] {
    const char *text = std::getenv("CUDA_DOUBLE_GPUS");
    std::istringstream words(text ? text : "plain");
    return new std::vector<std::string>(
        std::istream_iterator<std::string>(words), {});
  }();
  return *all;
}

/// With no destructor, since the runtime calls while a thread ends.
thread_local struct {
  std::array<Handle, 8> handles;
  std::size_t depth;
} stack;

void push(Handle context) {
  findAnywhere<Context>(context);
  require(stack.depth < stack.handles.size(), "each push needs its pop");
  stack.handles[stack.depth++] = context;
}

Handle primaryOf(int device) {
  static auto &primaries = *new std::map<int, Handle>;
  kindOf(device);
  Handle &handle = primaries[device];
  if (!handle) {
    handle = add(std::make_shared<Context>());
    objects()[handle]->context = nullptr;
    findAnywhere<Context>(handle)->device = device;
  }
  return handle;
}

void checkComputeMode(int device) {
  bool isTaken = false;
  for (const auto &[handle, object] : objects())
    if (const auto *context = dynamic_cast<const Context *>(object.get()))
      isTaken |= context->isActive && context->device == device;
  if (const std::string &kind = kindOf(device);
      kind == "prohibited" || kind == "busy" ||
      (kind == "exclusive" && isTaken))
    throw Refusal{DeviceUnavailable};
}

void clear(Context &context) {
  std::erase_if(objects(), [&](const auto &entry) {
    return entry.second->context == &context;
  });
  context.isActive = false;
  context.failure = Success;
}

int attributeOf(int device, int attribute) {
  const std::string &kind = kindOf(device);
  switch (attribute) {
  case 1: // Threads per block.
  case 2: // Its greatest x, y and z.
  case 3:
    return 1024;
  case 4:
    return 64;
  case 8: // Shared memory per block.
    return 48 << 10;
  case 97: // The same, for a kernel that asks.
    return maxSharedBytes;
  case 16: // Multiprocessors.
    return 2;
  case 17:
    return kind == "watchdog";
  case 20: // The compute mode.
    if (kind == "exclusive" || kind == "busy")
      return 3;
    return kind == "prohibited" ? 2 : 0;
  case 75:
    return static_cast<int>(architectureOf(device) / 10);
  case 76:
    return static_cast<int>(architectureOf(device) % 10);
  default:
    require(false, "the double lacks attribute " + std::to_string(attribute));
    return 0;
  }
}

} // namespace

const std::string &kindOf(int device) {
  require(device >= 0 && device < std::ssize(kinds()), "the GPU must exist");
  return kinds()[device];
}

unsigned architectureOf(int device) {
  return kindOf(device) == "old" ? 52 : kindOf(device) == "hopper" ? 90 : 80;
}

Context *currentContext() {
  return stack.depth
             ? findAnywhere<Context>(stack.handles[stack.depth - 1]).get()
             : nullptr;
}

Result cuDeviceGetCount(int *count) {
  return call(__func__, Needs::Init,
              [&] { *count = static_cast<int>(kinds().size()); });
}

Result cuDeviceGet(int *device, int ordinal) {
  return call(__func__, Needs::Init, [&] {
    kindOf(ordinal);
    *device = ordinal;
  });
}

Result cuDeviceGetName(char *name, int size, int device) {
  return call(__func__, Needs::Init, [&] {
    std::snprintf(name, size, "%s double", kindOf(device).c_str());
  });
}

Result cuDeviceGetAttribute(int *value, int attribute, int device) {
  return call(__func__, Needs::Init,
              [&] { *value = attributeOf(device, attribute); });
}

Result cuDeviceTotalMem_v2(std::size_t *bytes, int device) {
  return call(__func__, Needs::Init, [&] {
    kindOf(device);
    *bytes = memoryBytes;
  });
}

Result cuDevicePrimaryCtxRetain(Handle *context, int device) {
  return call(__func__, Needs::Init, [&] {
    const auto primary = findAnywhere<Context>(primaryOf(device));
    if (!primary->isActive)
      checkComputeMode(device);
    primary->isActive = true;
    ++primary->retains;
    *context = primaryOf(device);
  });
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  return undo(__func__, Needs::Init, [&] {
    const auto primary = findAnywhere<Context>(primaryOf(device));
    require(primary->retains, "the context must have been retained");
    if (--primary->retains == 0)
      clear(*primary);
  });
}

Result cuDevicePrimaryCtxReset_v2(int device) {
  return undo(__func__, Needs::Init,
              [&] { clear(*findAnywhere<Context>(primaryOf(device))); });
}

Result cuCtxSynchronize() {
  return undo(__func__, Needs::NoCapture, finishContext);
}

Result cuCtxPushCurrent_v2(Handle context) {
  return call(__func__, Needs::Init, [&] { push(context); });
}

Result cuCtxPopCurrent_v2(Handle *context) {
  return undo(__func__, Needs::Init, [&] {
    require(stack.depth, "a context must be current");
    *context = stack.handles[--stack.depth];
  });
}

Result cuCtxGetCurrent(Handle *context) {
  return call(__func__, Needs::Init, [&] {
    *context = stack.depth ? stack.handles[stack.depth - 1] : nullptr;
  });
}

} // namespace cu
