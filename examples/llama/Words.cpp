#include "Words.h"

#include "Gguf.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <queue>
#include <utility>

namespace llama {
namespace {

using Text = Gguf::Text;

/// SentencePiece's spelling of a space.
constexpr Text spaceMark = "\xE2\x96\x81";

std::string replaced(Text text, Text from, Text to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != Text::npos;
       text.remove_prefix(at + from.size()))
    result.append(text.substr(0, at)).append(to);
  return result.append(text);
}

/// PCRE2's \s has one character more than Unicode's white space. Tekken tells
/// cases apart only in ASCII, as it does in llama.cpp.
std::vector<std::string> patternsOf(Text name) {
  const std::string spaces = R"(|\p{space}+(?!\P{space})|\p{space}+)",
                    lead = R"([^\r\n\p{L}\p{N}]?)",
                    signs = R"(| ?[^\p{space}\p{L}\p{N}]+)",
                    lines = R"(|\p{space}*[\r\n]+)" + spaces;
  const std::string gpt2 =
      R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+)" + signs + spaces;
  const auto withNumbers = [&](const char *numbers) {
    return "(?i:'s|'t|'re|'ve|'m|'ll|'d)|" + lead + R"(\p{L}+|)" + numbers +
           signs + R"([\r\n]*)" + lines;
  };
  const std::string upper = R"([^\P{L}a-z])", lower = R"([^\P{L}A-Z])";
  if (name == "gpt-2")
    return {gpt2};
  if (name == "smollm")
    return {R"(\p{N})", gpt2};
  if (name == "llama-bpe" || name == "llama3" || name == "llama-v3")
    return {withNumbers(R"(\p{N}{1,3})")};
  if (name == "qwen2" || name == "deepseek-r1-qwen")
    return {withNumbers(R"(\p{N})")};
  if (name == "tekken")
    return {lead + upper + "*" + lower + "+|" + lead + upper + "+" + lower +
            R"(*|\p{N})" + signs + R"([\r\n/]*)" + lines};
  fail("the pre-tokenizer ", inQuotes(name),
       " is not supported; those that are: llama-bpe, qwen2, "
       "deepseek-r1-qwen, tekken, smollm, gpt-2");
}

/// The file spells each byte as a visible character: itself if it is one, and
/// otherwise the next from U+0100 on.
std::string bytesOf(Text spelling) {
  static const std::string hidden = [] {
    std::string bytes;
    for (int byte = 0; byte < 256; ++byte)
      if (byte <= ' ' || (byte > '~' && byte <= 0xA0) || byte == 0xAD)
        bytes += static_cast<char>(byte);
    return bytes;
  }();
  std::string bytes;
  for (std::size_t at = 0; at < spelling.size(); ++at) {
    unsigned code = static_cast<unsigned char>(spelling[at]);
    if (code >= 0xC2 && code <= 0xC5 && at + 1 < spelling.size())
      code = (code & 31) << 6 | (spelling[++at] & 63);
    if (code >= 256 + hidden.size())
      fail("the file is corrupt: ", inQuotes(spelling), " is not a token");
    bytes += code < 256 ? static_cast<char>(code) : hidden[code - 256];
  }
  return bytes;
}

std::uint64_t pairOf(Token left, Token right) {
  return std::uint64_t{left} << 32 | right;
}

} // namespace

Words::Words(const Gguf &file)
    : isSentencePiece(file.get<Text>("tokenizer.ggml.model") == "llama") {
  if (isSentencePiece) {
    // It has no words, but its text must be UTF-8 too.
    patterns.emplace_back("(?s).++");
    return;
  }
  if (const Text kind = file.get<Text>("tokenizer.ggml.model"); kind != "gpt2")
    fail("the tokenizer ", inQuotes(kind),
         " is not supported; those that are: gpt2 (byte-level BPE), llama "
         "(SentencePiece)");
  const Text name = file.get<Text>("tokenizer.ggml.pre");
  for (const std::string &source : patternsOf(name))
    patterns.emplace_back(source.c_str());
  prefersWholeWords = name.starts_with("llama") || name == "tekken";
}

std::string Words::addOrdinary(Token token, Text spelling) {
  if (!isSentencePiece)
    return ordinary.emplace(bytesOf(spelling), token).first->first;
  ordinary.emplace(spelling, token);
  return replaced(spelling, spaceMark, " ");
}

std::string Words::addByte(Token token, Text spelling) {
  std::uint8_t byte = 0;
  if (spelling.size() != 6 || !spelling.starts_with("<0x") ||
      std::from_chars(&spelling[3], &spelling[5], byte, 16).ptr != &spelling[5])
    fail("the file is corrupt: ", inQuotes(spelling), " is not a byte");
  bytes[byte] = token;
  return {static_cast<char>(byte)};
}

std::optional<Token> Words::find(Text text) const {
  const auto found = ordinary.find(std::string(text));
  return found == ordinary.end() ? std::nullopt : std::optional(found->second);
}

void Words::readRanks(const Gguf &file, std::size_t vocabulary) {
  if (isSentencePiece) {
    scores = file.get<std::vector<double>>("tokenizer.ggml.scores");
    if (scores.size() != vocabulary ||
        std::ranges::any_of(scores, [](double x) { return std::isnan(x); }))
      fail("the file is corrupt: it lacks a score for some of its ", vocabulary,
           " tokens");
    return;
  }
  for (const Text merge :
       file.get<std::vector<Text>>("tokenizer.ggml.merges")) {
    const std::size_t space = merge.find(' ');
    const std::string left = bytesOf(merge.substr(0, space)),
                      right = bytesOf(merge.substr(space + 1));
    const std::optional<Token> first = find(left), second = find(right);
    if (!first || !second || !find(left + right))
      fail("the file is corrupt: the merge ", inQuotes(merge),
           " does not join two tokens into a third");
    ranks.emplace(pairOf(*first, *second), ranks.size());
  }
}

void Words::encode(Text text, Tokens &tokens) const {
  appendPieces(isSentencePiece ? replaced(text, " ", spaceMark)
                               : std::string(text),
               0, tokens);
}

void Words::appendPieces(Text text, std::size_t pattern, Tokens &tokens) const {
  if (pattern == patterns.size())
    return appendWord(text, tokens);
  for (const Text piece : patterns[pattern].split(text))
    appendPieces(piece, pattern + 1, tokens);
}

std::optional<double> Words::rankOf(Text both, std::size_t middle) const {
  if (isSentencePiece) {
    const std::optional<Token> joined = find(both);
    return joined ? std::optional(-scores[*joined]) : std::nullopt;
  }
  const std::optional<Token> left = find(both.substr(0, middle)),
                             right = find(both.substr(middle));
  const auto found =
      left && right ? ranks.find(pairOf(*left, *right)) : ranks.end();
  return found == ranks.end() ? std::nullopt
                              : std::optional<double>(found->second);
}

/// Starts from bytes or characters, and joins the neighbours with the lowest
/// rank until none have one.
void Words::appendWord(Text word, Tokens &tokens) const {
  if (const auto whole = prefersWholeWords ? find(word) : std::nullopt)
    return tokens.push_back(*whole);
  // A part is known by its first byte. One that was joined to the part before
  // ends at `none`.
  constexpr std::size_t none = -1;
  std::vector<std::size_t> ends(word.size(), none), befores(word.size(), none);
  for (std::size_t at = 0, start = 0; at < word.size(); ++at) {
    if (at && !(isSentencePiece && (word[at] & 0xC0) == 0x80))
      befores[at] = std::exchange(start, at);
    ends[start] = at + 1;
  }

  auto rankAt = [&](std::size_t at) -> std::optional<double> {
    if (at == none || ends[at] >= word.size())
      return std::nullopt;
    return rankOf(word.substr(at, ends[ends[at]] - at), ends[at] - at);
  };
  using Offer = std::pair<double, std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  auto offer = [&](std::size_t at) {
    if (const std::optional<double> rank = rankAt(at))
      offers.emplace(*rank, at);
  };
  for (std::size_t at = 0; at < word.size(); at = ends[at])
    offer(at);
  while (!offers.empty()) {
    const auto [rank, at] = offers.top();
    offers.pop();
    if (rankAt(at) != rank)
      continue;
    ends[at] = std::exchange(ends[ends[at]], none);
    if (ends[at] < word.size())
      befores[ends[at]] = at;
    offer(befores[at]);
    offer(at);
  }
  for (std::size_t at = 0; at < word.size(); at = ends[at]) {
    const Text part = word.substr(at, ends[at] - at);
    if (const std::optional<Token> token = find(part)) {
      tokens.push_back(*token);
      continue;
    }
    // The model's own byte-level BPE drops a byte that has no token.
    for (const unsigned char byte : part)
      if (const std::optional<Token> own = bytes[byte])
        tokens.push_back(*own);
      else if (isSentencePiece)
        fail("the model has no token for the byte ", +byte, " of the text");
  }
}

} // namespace llama
