#include "Perplexity.h"

#include "Failure.h"
#include "MappedFile.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace llama {

/// A byte-order mark, the kind of line end and a last line end do not count.
static std::string textOf(const MappedFile &file) {
  std::string text(reinterpret_cast<const char *>(file.bytes().data()),
                   file.bytes().size());
  if (text.starts_with("\xEF\xBB\xBF"))
    text.erase(0, 3);
  if (text.find('\n') == text.npos)
    std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  if (text.ends_with('\n'))
    text.pop_back();
  return text;
}

static Tokens tokensOf(const std::string &path,
                       const Tokenizer &tokenizer) try {
  return tokenizer.encodeProtected(tokenizer.protect(textOf(MappedFile(path))));
} catch (const std::runtime_error &error) {
  fail("'", path, "': ", error.what());
}

std::vector<Tokens> readChunks(const std::string &path,
                               const Tokenizer &tokenizer, std::size_t length) {
  if (length < 3)
    fail("a context of ", length, " tokens leaves none to predict");
  const Tokens tokens = tokensOf(path, tokenizer);
  if (tokens.size() < length)
    fail("'", path, "' has ", tokens.size(),
         " tokens, which do not fill a context of ", length,
         "; take a longer text, or lower --context");
  std::vector<Tokens> chunks;
  for (std::size_t at = 0; at + length <= tokens.size(); at += length) {
    Tokens &chunk = chunks.emplace_back(&tokens[at], &tokens[at] + length);
    chunk[0] = tokenizer.start.value_or(chunk[0]);
  }
  return chunks;
}

void printPerplexity(Engine &engine, const std::vector<Tokens> &chunks) {
  double loss = 0;
  std::size_t count = 0;
  for (const Tokens &chunk : chunks) {
    const std::size_t scored = chunk.size() - chunk.size() / 2 - 1;
    engine.rewind(0);
    loss += engine.lossOf(chunk, scored);
    count += scored;
  }
  std::cout << "perplexity: " << std::fixed << std::setprecision(4)
            << std::exp(loss / count) << ", over " << count << " tokens\n";
}

} // namespace llama
