// What the algorithms ask of iterators and elements, and their scratch memory.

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

/// An algorithm may make copies of such elements.
template <class T>
inline constexpr bool isPlain = std::is_trivially_copy_constructible_v<T> &&
                                std::is_trivially_destructible_v<T>;

template <class Operation, template <class> class... Kinds>
inline constexpr bool isOneOf = false;
template <template <class> class Kind, class T, template <class> class... Kinds>
inline constexpr bool isOneOf<Kind<T>, Kinds...> =
    (std::is_same_v<Kind<T>, Kinds<T>> || ...);

/// The compiler infers a plain loop's reduction or running total.
template <class T, class Operation>
inline constexpr bool isInferred =
    !isPlain<T> || (std::is_arithmetic_v<T> && !std::is_same_v<T, bool> &&
                    isOneOf<Operation, std::plus, std::multiplies, std::bit_and,
                            std::bit_or, std::bit_xor>);

struct Identity {
  template <class T>
  constexpr T &&operator()(T &&value) const {
    return std::forward<T>(value);
  }
};

inline Index ceilDiv(Index count, Index step) {
  return (count + step - 1) / step;
}

/// Elements that only loops touch, so that they never leave the device.
template <class T>
class Scratch {
public:
  explicit Scratch(Index count)
      : data(std::allocator<T>().allocate(count)), count(count) {}
  ~Scratch() { std::allocator<T>().deallocate(data, count); }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  T *const data;

private:
  const Index count;
};

template <class T>
void put(T *place, const T &value) {
  ::new (static_cast<void *>(place)) T(value);
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_BASICS_H
