// How a task graph holds buffers and tasks. Nothing here is for direct use.

#ifndef TORNADO_CAPTURE_H
#define TORNADO_CAPTURE_H

#include "tornado/Error.h"
#include "tornado/Version.h"

#include <cstddef>
#include <cstring>
#include <functional>
#include <iterator>
#include <memory>
#include <tuple>
#include <type_traits>
#include <vector>

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {
namespace detail {

struct Bytes {
  const void *data;
  std::size_t size;
};

template <typename T>
Bytes bytesOfObject(const T &object) {
  return {static_cast<const void *>(std::addressof(object)), sizeof(T)};
}

template <typename T, typename = void>
inline constexpr bool isSpan = false;
template <typename T>
inline constexpr bool isSpan<T, std::void_t<decltype(T::extent)>> = true;

template <typename T, typename = void>
inline constexpr bool ownsHeapBlock = false;
template <typename T>
inline constexpr bool
    ownsHeapBlock<T, std::void_t<typename T::allocator_type>> = true;

template <typename Array>
using ElementOf =
    std::remove_pointer_t<decltype(std::data(std::declval<Array &>()))>;

template <typename Array>
Bytes bytesOf(const Array &array) {
  static_assert(
      std::is_trivially_copyable_v<ElementOf<const Array>>,
      "a buffer is a contiguous range of trivially copyable elements");
  return {std::data(array), std::size(array) * sizeof *std::data(array)};
}

/// A container, which may move or change its size between executions, or else
/// fixed bytes.
struct NamedBuffer {
  Bytes (*locate)(const void *container);
  const void *container;
  Bytes fixed;
  /// Its bytes are all of an object, so no access that starts there leaves it.
  bool isWholeObject;
};

template <typename Array>
NamedBuffer nameBuffer(Array &&array) {
  using Plain = std::remove_cv_t<std::remove_reference_t<Array>>;
  if constexpr (std::is_lvalue_reference_v<Array> && !isSpan<Plain>) {
    return {[](const void *container) {
              return bytesOf(*static_cast<const Plain *>(container));
            },
            std::addressof(array),
            {},
            ownsHeapBlock<Plain>};
  } else {
    static_assert(std::is_trivially_copyable_v<Plain> &&
                      (isSpan<Plain> || !std::is_aggregate_v<Plain>),
                  "a temporary container would be gone before the plan runs");
    return {nullptr, nullptr, bytesOf(array), false};
  }
}

template <typename... Arrays>
constexpr void checkWritable() {
  static_assert((!std::is_const_v<ElementOf<Arrays>> && ...),
                "transferToHost needs buffers that are not const");
}

template <typename T>
struct Unwrapped {
  using Type = T;
};
template <typename T>
struct Unwrapped<std::reference_wrapper<T>> {
  using Type = T &;
};

/// How a task keeps an argument, unless its parameter asks for more.
template <typename Argument, typename Value = std::decay_t<Argument>,
          typename Copy = typename Unwrapped<Value>::Type>
using Held =
    std::conditional_t<std::is_lvalue_reference_v<Argument> &&
                           std::is_same_v<Copy, Value> &&
                           (!std::is_scalar_v<Value> ||
                            std::is_array_v<std::remove_reference_t<Argument>>),
                       Argument, Copy>;

/// A copy of a variable, for a parameter such as `auto &&` whose type does not
/// show whether it is written. Once it is, the variable takes the copy's place.
template <typename T>
class Watched {
public:
  explicit Watched(T &variable) : variable(std::addressof(variable)) {
    std::memcpy(&first, this->variable, sizeof(T));
    std::memcpy(&copy, &first, sizeof(T));
  }

  T &get() { return isLive ? *variable : copy; }

  void settle() {
    if (isLive || isFirst(copy))
      return;
    isLive = true;
    if (!isFirst(*variable))
      throw Error("a task has written a variable that changed after the task "
                  "copied it; pass it with std::ref");
    *variable = copy;
  }

private:
  bool isFirst(const T &value) const {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN is kept too.
    return std::memcmp(&value, &first, sizeof(T)) == 0;
  }

  T *variable;
  T first{}, copy{};
  bool isLive = false;
};

template <typename T>
T &valueOf(T &held) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a task holds it.
  return held;
}
template <typename T>
T &valueOf(Watched<T> &held) {
  return held.get();
}

template <typename T>
void settle(T &) {}
template <typename T>
void settle(Watched<T> &held) {
  held.settle();
}

template <typename Function, typename = void>
inline constexpr bool hasOneSignature = !std::is_class_v<Function>;
template <typename Function>
inline constexpr bool
    hasOneSignature<Function, std::void_t<decltype(&Function::operator())>> =
        true;

/// How a task keeps each of its arguments. A variable that is passed for a
/// reference that is not const is kept by reference.
template <typename Function, typename... Arguments>
struct Keeping {
  template <std::size_t Index, std::size_t... Each>
  static constexpr bool takesTemporary(std::index_sequence<Each...>) {
    return std::is_invocable_v<
        Function &, std::conditional_t<Each == Index, Held<Arguments> &&,
                                       Held<Arguments> &>...>;
  }

  template <typename T>
  struct As {
    using Type = T;
  };

  template <std::size_t Index, typename Argument>
  static constexpr auto choose() {
    using Variable = std::remove_reference_t<Argument>;
    if constexpr (!std::is_lvalue_reference_v<Argument> ||
                  !std::is_scalar_v<Variable> || std::is_const_v<Variable>)
      return As<Held<Argument>>();
    else if constexpr (!takesTemporary<Index>(
                           std::index_sequence_for<Arguments...>()))
      return As<Argument>();
    else if constexpr (hasOneSignature<std::decay_t<Function>> ||
                       std::is_volatile_v<Variable>)
      return As<Held<Argument>>();
    else
      return As<Watched<Variable>>();
  }

  template <std::size_t... Each>
  static std::tuple<typename decltype(choose<Each, Arguments>())::Type...>
      tupleOf(std::index_sequence<Each...>);
  using Tuple = decltype(tupleOf(std::index_sequence_for<Arguments...>()));
};

struct Task {
  std::shared_ptr<void> closure;
  void (*run)(void *closure) = nullptr;
  /// Gives a plan values of its own. Null if they can only be moved.
  Task (*copy)(const void *closure) = nullptr;
  /// The callable's own bytes, which may point to functions.
  Bytes callable = {};
  /// The callable, if it is a plain function.
  const void *function = nullptr;
  /// On its way to that function, `run` reads no data but `copied`. So it may
  /// run while data is on a device, whichever compiler built it.
  bool isTransparent = false;
  std::vector<Bytes> copied = {};
};

template <typename Parameter, typename Argument>
void notePassing(Task &task, Argument &argument) {
  using Value = std::decay_t<Parameter>;
  if constexpr (isSpan<Value> || std::is_array_v<Argument> ||
                (std::is_reference_v<Parameter> &&
                 std::is_convertible_v<Argument *,
                                       std::remove_reference_t<Parameter> *>)) {
    if constexpr (std::is_array_v<Argument> && std::is_class_v<Value>)
      task.isTransparent &= isSpan<Value>;
  } else if constexpr (std::is_trivially_copyable_v<Value> &&
                       (std::is_same_v<Value, std::remove_cv_t<Argument>> ||
                        (std::is_scalar_v<Value> &&
                         std::is_scalar_v<Argument>))) {
    task.copied.push_back(bytesOfObject(argument));
  } else {
    task.isTransparent = false;
  }
}

template <typename Result, typename... Parameters, typename Arguments>
void noteFunction(Task &task, Result (*function)(Parameters...),
                  Arguments &arguments) {
  task.function = reinterpret_cast<const void *>(function);
  task.isTransparent = std::is_void_v<Result> || std::is_scalar_v<Result>;
  std::apply([&](auto &...each) { (notePassing<Parameters>(task, each), ...); },
             arguments);
}

template <typename Function, typename Arguments>
struct Closure {
  Function function;
  Arguments arguments;

  static void run(void *stored) {
    auto &own = *static_cast<Closure *>(stored);
    std::apply(
        [&](auto &...each) {
          static_cast<void>(
              std::invoke(own.function, detail::valueOf(each)...));
          (detail::settle(each), ...);
        },
        own.arguments);
  }

  /// Takes ownership.
  static Task describe(Closure *closure) {
    Task task{std::shared_ptr<Closure>(closure), run, nullptr,
              bytesOfObject(closure->function)};
    if constexpr (std::is_copy_constructible_v<Closure>)
      task.copy = [](const void *stored) {
        return describe(new Closure(*static_cast<const Closure *>(stored)));
      };
    if constexpr (std::is_function_v<std::remove_pointer_t<Function>>)
      noteFunction(task, closure->function, closure->arguments);
    if constexpr (std::is_pointer_v<Function> ||
                  std::is_member_pointer_v<Function>)
      if (!closure->function)
        task.run = nullptr;
    return task;
  }
};

template <typename Callable, typename... Arguments>
Task makeTask(Callable &&callable, Arguments &&...arguments) {
  using Value = std::decay_t<Callable>;
  using Function = std::conditional_t<
      std::is_empty_v<Value> || !std::is_reference_v<Held<Callable>> ||
          !std::is_same_v<typename Unwrapped<Value>::Type, Value>,
      Value, Callable>;
  static_assert(std::is_invocable_v<Function &, Held<Arguments> &...>,
                "the task's callable cannot be called with these arguments");
  using Kept = typename Keeping<Function, Arguments...>::Tuple;
  using Own = Closure<Function, Kept>;
  return Own::describe(new Own{std::forward<Callable>(callable),
                               Kept(std::forward<Arguments>(arguments)...)});
}

} // namespace detail
} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#endif // TORNADO_CAPTURE_H
