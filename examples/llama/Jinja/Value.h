// The values of a template, which behave as Python's do. Whatever is not
// implemented for them throws a message, and never gives another result.

#ifndef TORNADO_EXAMPLES_LLAMA_JINJA_VALUE_H
#define TORNADO_EXAMPLES_LLAMA_JINJA_VALUE_H

#include "../Failure.h"

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace llama::jinja {

struct Node;
class Value;

using Integer = std::int64_t;
using List = std::vector<Value>;
using Dict = std::vector<std::pair<std::string, Value>>;

struct Undefined {};
struct None {};
/// The only thing that a template can change. The renderer owns its members.
struct Namespace {
  std::size_t index;
};
/// A macro, or else a function that is built in.
struct Function {
  const Node *macro = nullptr;
};

class Value {
public:
  /// Of any one value, in bytes.
  static constexpr std::size_t maxWeight = 1 << 24;

  Value() = default;
  Value(None none) : data(none) {}
  Value(bool truth) : data(truth) {}
  Value(Integer number) : data(number) {}
  Value(Namespace space) : data(space) {}
  Value(Function function) : data(function) {}
  Value(const char *text) : Value(std::string(text)) {}
  Value(std::string text);
  Value(List list);
  Value(Dict dict);

  /// Null unless it is a T.
  template <typename T>
  const T *as() const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      return std::get_if<T>(&data);
    } else {
      const auto *shared = std::get_if<std::shared_ptr<const T>>(&data);
      return shared ? shared->get() : nullptr;
    }
  }

  const std::string &text() const;
  Integer number() const;
  bool isTrue() const;
  std::string printed() const;
  /// A list's elements, a dict's keys or a string's characters.
  List elements() const;
  /// Undefined if there is none.
  Value at(const Value &key) const;
  Value slice(const Value &start, const Value &stop, const Value &step) const;
  bool operator==(const Value &other) const;

  /// About how many bytes it and all of its parts take.
  std::size_t weight() const { return bytes; }

private:
  void include(std::size_t moreBytes, unsigned depthOfPart);

  std::variant<Undefined, None, bool, Integer, Namespace, Function,
               std::shared_ptr<const std::string>, std::shared_ptr<const List>,
               std::shared_ptr<const Dict>>
      data;
  std::size_t bytes = 64;
  unsigned depth = 0;
};

/// Undefined if there is none. The last with that name counts.
Value lookUp(const Dict &dict, std::string_view name);

/// Without the characters in `set` at its start or end. By default these are
/// Unicode's white space.
std::string_view stripStart(std::string_view text, const Value &set = {});
std::string_view stripEnd(std::string_view text, const Value &set = {});

} // namespace llama::jinja

#endif // TORNADO_EXAMPLES_LLAMA_JINJA_VALUE_H
