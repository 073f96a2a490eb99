// Device memory, pinned memory and copies.

#include "Driver.h"

#include <algorithm>
#include <cstring>

#include <sys/mman.h>

namespace cu {
namespace {

/// All that the API promises. It is also the size of the guard at each end.
constexpr std::size_t alignment = 256;
constexpr std::byte poison{0xef}, guard{0xa5};

std::size_t heldBytes = 0;

std::byte *onHost(Address address) {
  return deviceMemory() + (address - memoryStart);
}

/// By their first byte.
template <typename Block>
std::map<std::uint64_t, Block *> &blocks() {
  static auto &all = *new std::map<std::uint64_t, Block *>;
  return all;
}

template <typename Block>
Block *blockAt(std::uint64_t address) {
  const auto after = blocks<Block>().upper_bound(address);
  Block *block =
      after == blocks<Block>().begin() ? nullptr : std::prev(after)->second;
  return block && address - block->start < block->size ? block : nullptr;
}

struct Allocation : Object {
  Allocation(Address start, std::size_t size) : start(start), size(size) {
    std::fill(onHost(start - alignment), onHost(end()), guard);
    std::fill_n(onHost(start), size, poison);
    blocks<Allocation>()[start] = this;
    heldBytes += size;
  }

  ~Allocation() override {
    checkGuards();
    blocks<Allocation>().erase(start);
    heldBytes -= size;
  }

  /// Of the guard that follows it.
  Address end() const {
    return start + (size + 2 * alignment - 1) / alignment * alignment;
  }

  void checkGuards() const {
    auto isIntact = [](Address from, Address to) {
      return std::all_of(onHost(from), onHost(to),
                         [](std::byte byte) { return byte == guard; });
    };
    require(isIntact(start - alignment, start) && isIntact(start + size, end()),
            "no kernel may write outside an allocation");
  }

  const Address start;
  const std::size_t size;
  Handle handle = nullptr;
};

struct Pinned : Object {
  explicit Pinned(std::size_t size) : bytes(size, poison), size(size) {
    blocks<Pinned>()[start] = this;
  }
  ~Pinned() override { blocks<Pinned>().erase(start); }

  std::vector<std::byte> bytes;
  const std::uint64_t start = reinterpret_cast<std::uint64_t>(bytes.data());
  const std::size_t size;
  Handle handle = nullptr;
};

template <typename Block>
void release(std::uint64_t address) {
  const Block *block = blockAt<Block>(address);
  require(block && block->start == address, "only an allocation can be freed");
  finishContext();
  destroy<Block>(block->handle);
}

Work copying(void *to, const void *from, std::size_t size) {
  return [=] { std::memcpy(to, from, size); };
}

std::byte *checkedRange(Address address, std::size_t size) {
  const Allocation *block = blockAt<Allocation>(address);
  require(block && size <= block->start + block->size - address,
          "a copy must lie inside one allocation");
  find<Allocation>(block->handle)->checkGuards();
  return onHost(address);
}

/// Sets `width` elements in each of `height` rows.
template <typename T>
Result set(const char *name, Address to, std::size_t pitch, T value,
           std::size_t width, std::size_t height, Handle stream) {
  return call(name, Needs::Context, [&] {
    require(to % sizeof(T) == 0 && pitch % sizeof(T) == 0 && width && height,
            "a memset must be aligned, and not empty");
    std::byte *start =
        checkedRange(to, (height - 1) * pitch + width * sizeof(T));
    find<Stream>(stream)->submit([=] {
      for (std::size_t row = 0; row < height; ++row)
        std::fill_n(reinterpret_cast<T *>(start + row * pitch), width, value);
    });
  });
}

bool isPinned(const void *host, std::size_t size) {
  const auto address = reinterpret_cast<std::uint64_t>(host);
  const Pinned *block = blockAt<Pinned>(address);
  require(!block || size <= block->start + block->size - address,
          "a copy must lie inside its pinned memory");
  return block;
}

} // namespace

std::byte *deviceMemory() {
  static void *const memory =
      mmap(nullptr, memoryBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, "the double needs address space");
  return static_cast<std::byte *>(memory);
}

Footprint::Footprint() { heldBytes += alignment; }
Footprint::~Footprint() { heldBytes -= alignment; }

Result cuMemAlloc_v2(Address *address, std::size_t size) {
  return call(__func__, Needs::NoCapture, [&] {
    require(size, "the size must not be 0");
    Address start = memoryStart + alignment;
    for (const auto &[taken, block] : blocks<Allocation>())
      if (start + size + 3 * alignment > taken)
        start = block->end() + alignment;
    if (size > memoryBytes ||
        start + size + 2 * alignment > memoryStart + memoryBytes)
      throw Refusal{OutOfMemory};
    const auto block = std::make_shared<Allocation>(start, size);
    block->handle = add(block);
    *address = start;
  });
}

Result cuMemFree_v2(Address address) {
  return undo(__func__, Needs::NoCapture,
              [&] { release<Allocation>(address); });
}

Result cuMemGetInfo_v2(std::size_t *free, std::size_t *total) {
  return call(__func__, Needs::Context, [&] {
    *total = memoryBytes;
    *free = memoryBytes - heldBytes;
  });
}

Result cuMemHostAlloc(void **host, std::size_t size, unsigned flags) {
  return call(__func__, Needs::NoCapture, [&] {
    require(size && flags < 8, "the size and the flags must be valid");
    const auto block = std::make_shared<Pinned>(size);
    block->handle = add(block);
    *host = block->bytes.data();
  });
}

Result cuMemFreeHost(void *host) {
  return undo(__func__, Needs::NoCapture,
              [&] { release<Pinned>(reinterpret_cast<std::uint64_t>(host)); });
}

Result cuPointerGetAttributes(unsigned count, const int *attributes,
                              void **values, Address address) {
  // Before cuInit the driver gives an error, and the double no allocation.
  return call(__func__, Needs::Nothing, [&] {
    const Allocation *block = blockAt<Allocation>(address);
    for (unsigned index = 0; index < count; ++index) {
      const int attribute = attributes[index];
      const std::map<int, std::uint64_t> answers{
          {2, block ? 2 : 0},
          {7, block ? reinterpret_cast<std::uintptr_t>(block->handle) : 0},
          {8, 0},
          {9, block ? block->context->device : 0},
          {11, block ? block->start : 0},
          {12, block ? block->size : 0}};
      require(answers.contains(attribute), "the double lacks that attribute");
      std::memcpy(values[index], &answers.at(attribute),
                  attribute == 7 || attribute > 9 ? 8 : 4);
    }
  });
}

/// Pageable memory is read at once, and pinned memory when the copy runs.
Result cuMemcpyHtoDAsync_v2(Address to, const void *from, std::size_t size,
                            Handle stream) {
  return call(__func__, Needs::Context, [&] {
    std::byte *target = checkedRange(to, size);
    if (isPinned(from, size))
      return find<Stream>(stream)->submit(copying(target, from, size));
    const auto *bytes = static_cast<const std::byte *>(from);
    find<Stream>(stream)->submit(
        [target, staged = std::vector(bytes, bytes + size)] {
          std::ranges::copy(staged, target);
        });
  });
}

Result cuMemcpyDtoHAsync_v2(void *to, Address from, std::size_t size,
                            Handle stream) {
  return call(__func__, Needs::Context, [&] {
    isPinned(to, size);
    find<Stream>(stream)->submit(copying(to, checkedRange(from, size), size));
  });
}

Result cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t size,
                            Handle stream) {
  return call(__func__, Needs::Context, [&] {
    require(to + size <= from || from + size <= to,
            "the two sides of a copy must not overlap");
    find<Stream>(stream)->submit(
        copying(checkedRange(to, size), checkedRange(from, size), size));
  });
}

Result cuMemcpy2DAsync_v2(const Copy2D *copy, Handle stream) {
  return call(__func__, Needs::Context, [&] {
    auto start = [&](const Copy2D::Side &side) {
      require(!side.x && !side.y, "the double has no origins");
      require(copy->width && copy->height && copy->width <= side.pitch &&
                  side.pitch <= INT32_MAX,
              "a row must not be empty, and must fit its pitch");
      return side.memory == Copy2D::Side::Host
                 ? static_cast<std::byte *>(side.host)
                 : checkedRange(side.device,
                                (copy->height - 1) * side.pitch + copy->width);
    };
    find<Stream>(stream)->submit(
        [given = *copy, to = start(copy->to), from = start(copy->from)] {
          for (std::size_t row = 0; row < given.height; ++row)
            std::memcpy(to + row * given.to.pitch,
                        from + row * given.from.pitch, given.width);
        });
  });
}

Result cuMemsetD8Async(Address to, unsigned char value, std::size_t count,
                       Handle stream) {
  return set(__func__, to, 0, value, count, 1, stream);
}

Result cuMemsetD16Async(Address to, unsigned short value, std::size_t count,
                        Handle stream) {
  return set(__func__, to, 0, value, count, 1, stream);
}

Result cuMemsetD32Async(Address to, unsigned value, std::size_t count,
                        Handle stream) {
  return set(__func__, to, 0, value, count, 1, stream);
}

Result cuMemsetD2D32Async(Address to, std::size_t pitch, unsigned value,
                          std::size_t width, std::size_t height,
                          Handle stream) {
  return set(__func__, to, pitch, value, width, height, stream);
}

} // namespace cu
