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

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_FAILURE_H
