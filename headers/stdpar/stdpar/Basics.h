// What the algorithms ask of iterators and elements, and their scratch memory.
// No name in these headers is in capitals alone, as a program's macros are.

#ifndef TORNADO_STDPAR_BASICS_H
#define TORNADO_STDPAR_BASICS_H

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <type_traits>
#include <vector>

namespace tornado::stdpar {

using Index = std::ptrdiff_t;

template <class Iterator>
using ValueOf = typename std::iterator_traits<Iterator>::value_type;

/// An argument that is no iterator passes too. Bits share their words.
template <class Argument, class = void>
inline constexpr bool isRandomAccess = true;
template <class Argument>
inline constexpr bool isRandomAccess<
    Argument,
    std::void_t<typename std::iterator_traits<Argument>::iterator_category>> =
    (
#if __cplusplus >= 202002L
        std::random_access_iterator<Argument> ||
#endif
        std::is_base_of_v<
            std::random_access_iterator_tag,
            typename std::iterator_traits<Argument>::iterator_category>) &&
    !std::is_same_v<Argument, std::vector<bool>::iterator>;

template <class Iterator>
inline constexpr bool isContiguous =
#if __cplusplus >= 202002L
    std::contiguous_iterator<Iterator>;
#else
    std::is_pointer_v<Iterator> ||
    std::is_same_v<Iterator, typename std::vector<ValueOf<Iterator>>::iterator>;
#endif

/// An algorithm may make copies of such elements.
template <class Item>
inline constexpr bool isPlain = std::is_trivially_copy_constructible_v<Item> &&
                                std::is_trivially_destructible_v<Item>;

template <class Operation, template <class> class... Kinds>
inline constexpr bool isOneOf = false;
template <template <class> class Kind, class Item,
          template <class> class... Kinds>
inline constexpr bool isOneOf<Kind<Item>, Kinds...> =
    (std::is_same_v<Kind<Item>, Kinds<Item>> || ...);

/// The compiler infers a plain loop's reduction or running total.
template <class Item, class Operation>
inline constexpr bool isInferred =
    !isPlain<Item> ||
    (std::is_arithmetic_v<Item> && !std::is_same_v<Item, bool> &&
     isOneOf<Operation, std::plus, std::multiplies, std::bit_and, std::bit_or,
             std::bit_xor>);

struct Identity {
  template <class Item>
  constexpr Item &&operator()(Item &&value) const {
    return std::forward<Item>(value);
  }
};

inline Index ceilDiv(Index count, Index step) {
  return (count + step - 1) / step;
}

/// Elements that only loops touch, so that they never leave the device.
template <class Item>
class Scratch {
public:
  explicit Scratch(Index count)
      : data(std::allocator<Item>().allocate(count)), count(count) {}
  ~Scratch() { std::allocator<Item>().deallocate(data, count); }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  Item *const data;

private:
  const Index count;
};

/// It also serves elements that cannot be assigned.
template <class Item>
void put(Item *place, const Item &value) {
  ::new (static_cast<void *>(place)) Item(value);
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_BASICS_H
