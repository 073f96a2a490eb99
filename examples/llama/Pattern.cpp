#include "Pattern.h"

#include "Failure.h"

#include <array>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace llama {

static std::string describe(int error) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char *>(text.data());
}

Pattern::Pattern(const char *source) {
  int error = 0;
  PCRE2_SIZE at = 0;
  code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source),
                           PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP, &error,
                           &at, nullptr),
             pcre2_code_free);
  if (!code)
    fail("PCRE2 rejects the tokenizer's pattern (", describe(error),
         "); it needs version 10.40 or later");
}

std::vector<std::string_view> Pattern::split(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data *)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < text.size();) {
    const int status = pcre2_match(
        code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), at,
        PCRE2_NOTEMPTY | (at ? PCRE2_NO_UTF_CHECK : 0), match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) {
      pieces.push_back(text.substr(at));
      break;
    }
    if (status < 0)
      fail("cannot tokenize the text, which must be UTF-8: ", describe(status));
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match.get());
    if (bounds[0] > at)
      pieces.push_back(text.substr(at, bounds[0] - at));
    pieces.push_back(text.substr(bounds[0], bounds[1] - bounds[0]));
    at = bounds[1];
  }
  return pieces;
}

} // namespace llama
