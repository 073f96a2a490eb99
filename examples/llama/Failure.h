#ifndef TORNADO_EXAMPLES_LLAMA_FAILURE_H
#define TORNADO_EXAMPLES_LLAMA_FAILURE_H

#include <sstream>
#include <stdexcept>

namespace llama {

/// Throws the parts, joined, as a message for the user.
template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  throw std::runtime_error(text.str());
}

[[noreturn]] inline void failAsNotANumber() {
  fail("the model's output is not a number: its weights are corrupt, or its "
       "values need a file in BF16");
}

/// Text from a file, made safe for a message.
inline std::string inQuotes(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown = "'";
  for (const char letter : text.substr(0, longest))
    shown += letter < ' ' || letter > '~' ? '?' : letter;
  return shown + (text.size() > longest ? "...'" : "'");
}

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_FAILURE_H
