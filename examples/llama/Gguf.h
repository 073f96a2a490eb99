// Reads versions 2 and 3 of GGUF. Every size is checked against the file and a
// limit before memory is taken for it, and a fault is thrown as a message.

#ifndef TORNADO_EXAMPLES_LLAMA_GGUF_H
#define TORNADO_EXAMPLES_LLAMA_GGUF_H

#include "Failure.h"
#include "Weights.h"

#include <map>
#include <variant>
#include <vector>

namespace llama {

/// It points into the bytes that it was read from.
class Gguf {
public:
  using Integer = std::int64_t;
  using Text = std::string_view;
  /// An array of arrays is skipped, and has the first type.
  using Value =
      std::variant<std::monostate, Integer, double, Text, std::vector<Integer>,
                   std::vector<double>, std::vector<Text>>;

  /// The bytes must be aligned as a mapping or an allocation is.
  explicit Gguf(std::span<const std::byte> file);

  /// Null if the key is missing.
  template <typename T>
  const T *find(Text key) const {
    const auto found = values.find(key);
    if (found == values.end())
      return nullptr;
    if (!std::holds_alternative<T>(found->second))
      fail("the file is corrupt or not supported: '", key,
           "' has the wrong type");
    return &std::get<T>(found->second);
  }

  template <typename T>
  const T &get(Text key) const {
    const T *value = find<T>(key);
    if (!value)
      fail("the file lacks '", key, "'");
    return *value;
  }

  template <typename T>
  T get(Text key, const T &otherwise) const {
    const T *value = find<T>(key);
    return value ? *value : otherwise;
  }

  /// Those that start with `prefix`.
  std::vector<Text> keysUnder(Text prefix) const;

  /// Throws unless the key is missing or has that value.
  template <typename T>
  void require(Text key, const T &supported) const {
    if (get(key, supported) != supported)
      fail("'", key, "' is supported only as ", supported);
  }

  /// Any other key that starts with `prefix` may change the model's results, so
  /// it is refused. The `known` ones are without the prefix.
  void refuseUnknown(Text prefix, std::initializer_list<Text> known) const;

  /// By name. A vector is one row, and further dimensions are more rows.
  std::map<Text, Matrix> tensors;

private:
  std::map<Text, Value> values;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_GGUF_H
