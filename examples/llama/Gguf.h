// Reads versions 2 and 3 of GGUF. Every size is checked against the file, and a
// fault is thrown as a message.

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
  using Value = std::variant<Integer, double, Text, std::vector<Integer>,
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
      fail("the file is corrupt: '", key, "' has the wrong type");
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
  T get(Text key, T otherwise) const {
    const T *value = find<T>(key);
    return value ? *value : otherwise;
  }

  /// By name. A vector is one row, and further dimensions are more rows.
  std::map<Text, Matrix> tensors;

private:
  std::map<Text, Value> values;
};

/// Text from a file, made safe for a message.
std::string quoted(std::string_view text);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_GGUF_H
