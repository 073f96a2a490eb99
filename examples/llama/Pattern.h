#ifndef TORNADO_EXAMPLES_LLAMA_PATTERN_H
#define TORNADO_EXAMPLES_LLAMA_PATTERN_H

#include <memory>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace llama {

/// A regular expression over UTF-8.
class Pattern {
public:
  explicit Pattern(const char *source);

  /// The matches and the text between them, in order. Throws a message unless
  /// the text is UTF-8.
  std::vector<std::string_view> split(std::string_view text) const;

private:
  std::shared_ptr<pcre2_real_code_8> code;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_PATTERN_H
