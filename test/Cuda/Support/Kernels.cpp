// Modules and launches.

#include "Driver.h"
#include "Twin.h"

#include <cstring>
#include <span>

namespace cu {
namespace {

constexpr std::size_t maxStaticSharedBytes = 48 << 10, maxParameterBytes = 4096;

struct Module : Object {
  Module(const char *text, Ptx ptx) : ptx(std::move(ptx)), twin(text) {}

  Ptx ptx;
  Twin twin;
  std::map<std::string, Handle> functions;
  Footprint footprint;
};

/// The double's binary is the PTX, after this mark.
constexpr std::string_view binaryMark = "\177ELF";

struct Linker : Object {
  std::string binary;
};

void checkOptions(std::span<const int> names) {
  for (const int name : names)
    require(name == 5 || name == 6 || name == 13,
            "the double has only the log and the line table");
}

void checkCanCompile(const Ptx &ptx) {
  require(ptx.target && !ptx.entries.empty(), "the image must be PTX");
  for (const auto &[name, entry] : ptx.entries)
    require(entry.sharedBytes <= maxStaticSharedBytes,
            name + " may have 48 KiB of static shared memory");
  const int device = currentContext()->device;
  if (kindOf(device) == "no-compiler")
    throw Refusal{JitCompilerNotFound};
  if (ptx.target > architectureOf(device))
    throw Refusal{NoBinaryForGpu};
}

struct Function : Object {
  Handle module = nullptr;
  std::string name;
  /// The dynamic shared memory that it has asked for.
  std::size_t requestedBytes = 0;

  const Ptx::Entry &entry() const {
    return findAnywhere<Module>(module)->ptx.entries.at(name);
  }
};

void checkGeometry(const KernelParameters &given, const Ptx::Entry &entry) {
  constexpr unsigned maxGrid[] = {0x7fffffff, 65535, 65535},
                     maxBlock[] = {1024, 1024, 64};
  std::uint64_t threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    require(given.grid[axis] && given.grid[axis] <= maxGrid[axis],
            "the grid must be within the GPU's limits");
    require(given.block[axis] && given.block[axis] <= maxBlock[axis],
            "the block must be within the GPU's limits");
    threads *= given.block[axis];
  }
  require(threads <= entry.maxThreads,
          "the block must be within the kernel's limit");
  require(
      entry.sharedBytes + given.sharedBytes <= maxStaticSharedBytes ||
          given.sharedBytes <= find<Function>(given.function)->requestedBytes,
      "a block may have 48 KiB of shared memory, unless its kernel has asked");
  require(given.sharedBytes || !entry.hasDynamicShared,
          "a kernel that names dynamic shared memory must get some");
}

/// The API has no count, but the runtime ends its list with a null.
std::vector<std::uint64_t> readArguments(void *const *arguments,
                                         const Ptx::Entry &entry) {
  std::vector<std::uint64_t> words;
  std::size_t bytes = 0;
  for (const auto &[size, isPointer] : entry.parameters) {
    const void *argument = arguments[words.size()];
    require(argument, "each parameter of the entry needs an argument");
    require(reinterpret_cast<std::uintptr_t>(argument) % size == 0,
            "an argument must be aligned");
    std::memcpy(&words.emplace_back(), argument, size);
    bytes = (bytes + 2 * size - 1) / size * size;
  }
  require(!arguments[words.size()], "each argument needs a parameter");
  require(bytes <= maxParameterBytes, "the parameters may take 4 KiB");
  return words;
}

} // namespace

Work prepareLaunch(const KernelParameters &parameters) {
  const Ptx::Entry &entry = find<Function>(parameters.function)->entry();
  require(parameters.arguments && !parameters.extra,
          "the double takes arguments only as a list");
  checkGeometry(parameters, entry);
  const auto &[grid, block] = std::tie(parameters.grid, parameters.block);
  return [handle = parameters.function,
          launch = Launch{{grid[0], grid[1], grid[2]},
                          {block[0], block[1], block[2]},
                          readArguments(parameters.arguments, entry),
                          parameters.sharedBytes}] {
    const auto function = findAnywhere<Function>(handle);
    findAnywhere<Module>(function->module)
        ->twin.run(function->name, function->entry(), launch);
  };
}

void requireOwnWait(Handle function) {
  require(find<Function>(function)->entry().waits,
          "a kernel that may start early must wait for the one before it");
}

void submitLaunch(Stream &stream, Work launch) {
  stream.hasHadKernel = true;
  stream.submit(std::move(launch));
}

Result cuLinkCreate_v2(unsigned options, const int *names, void **,
                       Handle *linker) {
  return call(__func__, Needs::Context, [&] {
    checkOptions({names, options});
    *linker = add(std::make_shared<Linker>());
  });
}

Result cuLinkAddData_v2(Handle linker, int kind, const void *data,
                        std::size_t size, const char *, unsigned options,
                        void *, void **) {
  return call(__func__, Needs::Context, [&] {
    const auto *text = static_cast<const char *>(data);
    require(kind == 1 && options == 0 && size == std::strlen(text) + 1,
            "the input must be PTX, with its zero byte");
    checkCanCompile(Ptx(text));
    find<Linker>(linker)->binary = std::string(binaryMark).append(text, size);
  });
}

Result cuLinkComplete(Handle linker, void **binary, std::size_t *size) {
  return call(__func__, Needs::Context, [&] {
    std::string &made = find<Linker>(linker)->binary;
    require(!made.empty(), "there must be an input");
    *binary = made.data();
    *size = made.size();
  });
}

Result cuLinkDestroy(Handle linker) {
  return undo(__func__, Needs::Context, [&] { destroy<Linker>(linker); });
}

Result cuModuleLoadDataEx(Handle *module, const void *image, unsigned options,
                          const int *names, void **) {
  return call(__func__, Needs::NoCapture, [&] {
    checkOptions({names, options});
    const auto *text = static_cast<const char *>(image);
    if (std::string_view(text).starts_with(binaryMark))
      text += binaryMark.size();
    Ptx ptx(text);
    checkCanCompile(ptx);
    *module =
        add(std::make_shared<Module>(findInProgram(text), std::move(ptx)));
  });
}

Result cuModuleUnload(Handle module) {
  return undo(__func__, Needs::NoCapture, [&] {
    finishContext();
    for (const auto &[name, function] : find<Module>(module)->functions)
      destroy<Function>(function);
    destroy<Module>(module);
  });
}

Result cuModuleGetFunction(Handle *function, Handle module, const char *name) {
  return call(__func__, Needs::Context, [&] {
    const auto owner = find<Module>(module);
    require(owner->ptx.entries.contains(name), "the entry must exist");
    Handle &handle = owner->functions[name];
    if (!handle) {
      const auto made = std::make_shared<Function>();
      made->module = module;
      made->name = name;
      handle = add(made);
    }
    *function = handle;
  });
}

Result cuFuncGetAttribute(int *value, int attribute, Handle function) {
  return call(__func__, Needs::Context, [&] {
    require(attribute == 0, "the double has only the limit on threads");
    *value = static_cast<int>(find<Function>(function)->entry().maxThreads);
  });
}

Result cuFuncSetAttribute(Handle function, int attribute, int value) {
  return call(__func__, Needs::Context, [&] {
    require(attribute == 8, "the double sets only the limit on shared memory");
    const auto own = find<Function>(function);
    require(own->entry().sharedBytes + value <= maxSharedBytes,
            "the GPU must have that much shared memory");
    own->requestedBytes = value;
  });
}

Result cuLaunchKernel(Handle function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Handle stream,
                      void **arguments, void **extra) {
  return call(__func__, Needs::Context, [&] {
    submitLaunch(*find<Stream>(stream), prepareLaunch({function,
                                                       {gridX, gridY, gridZ},
                                                       {blockX, blockY, blockZ},
                                                       sharedBytes,
                                                       arguments,
                                                       extra}));
  });
}

Result cuLaunchKernelEx(const LaunchSettings *settings, Handle function,
                        void **arguments, void **extra) {
  return call(__func__, Needs::Context, [&] {
    auto [grid, block, sharedBytes, stream, attributes, count] = *settings;
    require(count == 1 && attributes->name == 6 && attributes->value[0] == 1,
            "the double has only the attribute for an early start");
    requireOwnWait(function);
    submitLaunch(*find<Stream>(stream),
                 prepareLaunch({function,
                                {grid[0], grid[1], grid[2]},
                                {block[0], block[1], block[2]},
                                sharedBytes,
                                arguments,
                                extra}));
  });
}

} // namespace cu
