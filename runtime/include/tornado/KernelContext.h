#ifndef TORNADO_KERNELCONTEXT_H
#define TORNADO_KERNELCONTEXT_H

#include "tornado/Version.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

#if __cplusplus >= 202002L
#include <span>
#endif

// The compiler replaces these in a thread-level task. On the host, each stops
// the program.
#pragma GCC visibility push(default)
extern "C" {
void *tornado_local_array(std::size_t bytes) noexcept
    __asm__(TORNADO_SYMBOL(tornado_local_array));
void tornado_barrier(int isGlobal) noexcept
    __asm__(TORNADO_SYMBOL(tornado_barrier));
std::uint32_t tornado_lane(std::uint32_t value, int lane) noexcept
    __asm__(TORNADO_SYMBOL(tornado_lane));
std::uint32_t tornado_ballot(int vote) noexcept
    __asm__(TORNADO_SYMBOL(tornado_ballot));
}
#pragma GCC visibility pop

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

/// The first parameter of a thread-level task: a function that returns nothing,
/// and that each thread of the task's grid runs once.
///
///     void twice(KernelContext context, std::span<float> x) {
///       x[context.globalIdx] *= 2;
///     }
///     graph.task("twice", twice, KernelContext(), x);
///
/// A thread that has returned, or is in another branch, holds up no barrier.
// NOLINTBEGIN(readability-convert-member-functions-to-static): only a thread
// has them.
struct KernelContext {
  // The compiler fills these in, in this order.
  int globalIdx = 0, globalIdy = 0, globalIdz = 0;
  int localIdx = 0, localIdy = 0, localIdz = 0;
  int groupIdx = 0, groupIdy = 0, groupIdz = 0;
  /// The threads of a work-group, and of the whole grid.
  int localGroupSizeX = 1, localGroupSizeY = 1, localGroupSizeZ = 1;
  int globalGroupSizeX = 1, globalGroupSizeY = 1, globalGroupSizeZ = 1;

  /// Uninitialised memory that the work-group shares: a std::span, or in C++17
  /// a pointer. The count may depend on the task's arguments and on the sizes.
  template <typename Item>
  auto allocateLocalArray(std::size_t count) const {
    static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= 16,
                  "a local array's elements are trivially copyable, and "
                  "aligned to at most 16");
    constexpr std::size_t huge = (std::size_t{1} << 40) / sizeof(Item);
    Item *first = static_cast<Item *>(
        tornado_local_array((count < huge ? count : huge) * sizeof(Item)));
#if __cplusplus >= 202002L
    return std::span<Item>(first, count);
#else
    return first;
#endif
  }

  /// Waits for the work-group, and orders its accesses of local arrays.
  void localBarrier() const { tornado_barrier(false); }
  /// Likewise, and also orders its accesses of buffers.
  void globalBarrier() const { tornado_barrier(true); }

  /// For an integer or a float in a buffer or a local array. It gives the old
  /// value, and orders no other access.
  template <typename Item>
  Item atomicAdd(Item &target, std::common_type_t<Item> value) const {
#ifdef __clang__
    return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#else
    return localBarrier(), target += value;
#endif
  }
  template <typename Item>
  Item atomicAdd(Item *target, std::common_type_t<Item> value) const {
    return atomicAdd(*target, value);
  }
  template <typename Array, typename Value>
  auto atomicAdd(Array &&array, std::size_t index, Value value) const {
    return atomicAdd(array[index], value);
  }

  /// On every device, a *sub-group* is 32 adjacent threads of a work-group,
  /// with x running fastest. A thread's place in it is its *lane*.
  static constexpr int subGroupSize = 32;
  int subGroupIdx() const { return inGroup() / subGroupSize; }
  int laneIdx() const { return inGroup() % subGroupSize; }

  /// The value of another lane, which must make the same call.
  template <typename Item>
  Item shuffle(Item value, int lane) const {
    static_assert(std::is_trivially_copyable_v<Item>,
                  "a shuffle takes a trivially copyable value");
    shuffleFrom<0>(value, lane);
    return value;
  }
  template <typename Item>
  Item shuffleXor(Item value, int mask) const {
    return shuffle(value, laneIdx() ^ mask);
  }
  /// From so many lanes above, or below. A lane with none there keeps its own.
  template <typename Item>
  Item shuffleDown(Item value, int distance) const {
    const int lane = laneIdx() + distance;
    return shuffle(value, lane < subGroupSize ? lane : laneIdx());
  }
  template <typename Item>
  Item shuffleUp(Item value, int distance) const {
    const int lane = laneIdx() - distance;
    return shuffle(value, lane >= 0 ? lane : laneIdx());
  }

  /// A bit for each lane that makes this call with a true vote.
  std::uint32_t ballot(bool vote) const { return tornado_ballot(vote); }
  bool any(bool vote) const { return ballot(vote) != 0; }
  bool all(bool vote) const { return ballot(!vote) == 0; }

private:
  unsigned inGroup() const {
    return (localIdz * localGroupSizeY + localIdy) * localGroupSizeX + localIdx;
  }

  template <std::size_t First, typename Item>
  static void shuffleFrom(Item &value, int lane) {
    constexpr std::size_t size =
        sizeof(Item) - First < 4 ? sizeof(Item) - First : 4;
    char *bytes = reinterpret_cast<char *>(&value) + First;
    std::uint32_t word = 0;
    __builtin_memcpy(&word, bytes, size);
    word = tornado_lane(word, lane);
    __builtin_memcpy(bytes, &word, size);
    if constexpr (First + size < sizeof(Item))
      shuffleFrom<First + size>(value, lane);
  }
};
// NOLINTEND(readability-convert-member-functions-to-static)

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#endif // TORNADO_KERNELCONTEXT_H
