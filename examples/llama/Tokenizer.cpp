#include "Tokenizer.h"

#include "Gguf.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace llama {
namespace {

using Integer = Gguf::Integer;
using Text = Gguf::Text;

constexpr Integer normalType = 1, userDefinedType = 4;

// PCRE2's \s has one character more than Unicode's white space.
constexpr const char *gpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\p{space}\p{L}\p{N}]+)"
    R"(|\p{space}+(?!\P{space})|\p{space}+)";
constexpr const char *llama3Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\p{space}\p{L}\p{N}]+[\r\n]*|\p{space}*[\r\n]+)"
    R"(|\p{space}+(?!\P{space})|\p{space}+)";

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
      fail("the file is corrupt: ", quoted(spelling), " is not a token");
    bytes += code < 256 ? static_cast<char>(code) : hidden[code - 256];
  }
  return bytes;
}

std::uint64_t pairOf(Token left, Token right) {
  return std::uint64_t{left} << 32 | right;
}

} // namespace

Tokenizer::Tokenizer(const Gguf &file, std::size_t vocabulary) {
  readPatterns(file);
  const auto &spellings = file.get<std::vector<Text>>("tokenizer.ggml.tokens");
  const auto &types =
      file.get<std::vector<Integer>>("tokenizer.ggml.token_type");
  if (spellings.size() != vocabulary || types.size() != vocabulary)
    fail("the file is corrupt: it has ", spellings.size(), " tokens and ",
         types.size(), " token types, but ", vocabulary, " embeddings");
  for (Token token = 0; token < vocabulary; ++token) {
    const bool isNormal = types[token] == normalType;
    texts.push_back(isNormal ? bytesOf(spellings[token])
                             : std::string(spellings[token]));
    controls.push_back(!isNormal && types[token] != userDefinedType);
    if (isNormal)
      ordinary.emplace(texts.back(), token);
    else if (!texts.back().empty())
      added.push_back(token);
  }
  std::ranges::sort(added, std::greater(),
                    [&](Token token) { return texts[token].size(); });
  readMerges(file);

  auto tokenAt = [&](Text key) -> std::optional<Token> {
    const Integer *number = file.find<Integer>(key);
    if (number && static_cast<std::uint64_t>(*number) >= vocabulary)
      fail("the file is corrupt: '", key, "' is ", *number);
    return number ? std::optional<Token>(*number) : std::nullopt;
  };
  if (file.get<Integer>("tokenizer.ggml.add_bos_token", prefersWholeWords))
    start = tokenAt("tokenizer.ggml.bos_token_id");
  for (const auto stop :
       {tokenAt("tokenizer.ggml.eos_token_id"), control("<|eot_id|>"),
        control("<|eom_id|>"), control("<|end_of_text|>"),
        control("<|im_end|>"), control("<|endoftext|>")})
    if (stop)
      stops.push_back(*stop);
}

void Tokenizer::readPatterns(const Gguf &file) {
  if (const Text kind = file.get<Text>("tokenizer.ggml.model"); kind != "gpt2")
    fail("the tokenizer ", quoted(kind),
         " is not supported; use a model with byte-level BPE, such as Llama 3");
  const Text name = file.get<Text>("tokenizer.ggml.pre");
  prefersWholeWords =
      name == "llama-bpe" || name == "llama3" || name == "llama-v3";
  if (name == "smollm")
    patterns.emplace_back(R"(\p{N})");
  else if (name != "gpt-2" && !prefersWholeWords)
    fail("the pre-tokenizer ", quoted(name),
         " is not supported; those that are: llama-bpe, smollm, gpt-2");
  patterns.emplace_back(prefersWholeWords ? llama3Pattern : gpt2Pattern);
}

void Tokenizer::readMerges(const Gguf &file) {
  for (const Text merge :
       file.get<std::vector<Text>>("tokenizer.ggml.merges")) {
    auto tokenOf = [&](const std::string &bytes) {
      const auto found = ordinary.find(bytes);
      if (found == ordinary.end())
        fail("the file is corrupt: the merge ", quoted(merge),
             " does not join two tokens into a third");
      return found->second;
    };
    const std::size_t space = merge.find(' ');
    const std::string left = bytesOf(merge.substr(0, space)),
                      right = bytesOf(merge.substr(space + 1));
    merges.emplace(pairOf(tokenOf(left), tokenOf(right)),
                   Merge{merges.size(), tokenOf(left + right)});
  }
}

std::optional<Token> Tokenizer::control(std::string_view name) const {
  for (const Token token : added)
    if (texts[token] == name)
      return token;
  return std::nullopt;
}

void Tokenizer::append(std::string_view text, Tokens &tokens) const {
  appendSplit(text, /*findsControls=*/false, tokens);
}

Tokens Tokenizer::encodeRaw(std::string_view text) const {
  Tokens tokens;
  if (start && !text.starts_with(texts[*start]))
    tokens.push_back(*start);
  appendSplit(text, /*findsControls=*/true, tokens);
  return tokens;
}

void Tokenizer::appendSplit(std::string_view text, bool findsControls,
                            Tokens &tokens) const {
  for (std::size_t at = 0; at < text.size();) {
    const auto found = std::ranges::find_if(added, [&](Token token) {
      return (findsControls || !controls[token]) &&
             text.substr(at).starts_with(texts[token]);
    });
    if (found == added.end()) {
      ++at;
      continue;
    }
    appendPieces(text.substr(0, at), 0, tokens);
    tokens.push_back(*found);
    text.remove_prefix(std::exchange(at, 0) + texts[*found].size());
  }
  appendPieces(text, 0, tokens);
}

void Tokenizer::appendPieces(std::string_view text, std::size_t pattern,
                             Tokens &tokens) const {
  if (pattern == patterns.size())
    return appendWord(text, tokens);
  for (const std::string_view piece : patterns[pattern].split(text))
    appendPieces(piece, pattern + 1, tokens);
}

/// Joins the pair of neighbours with the lowest rank, until none has one.
void Tokenizer::appendWord(std::string_view word, Tokens &tokens) const {
  if (const auto whole = ordinary.find(std::string(word));
      prefersWholeWords && whole != ordinary.end())
    return tokens.push_back(whole->second);
  struct Part {
    Token token;
    std::size_t before, after;
  };
  constexpr std::size_t none = -1;
  std::vector<Part> parts;
  // The model's own tokenizer also drops a byte that has no token.
  for (const char byte : word)
    if (const auto found = ordinary.find({byte}); found != ordinary.end())
      parts.push_back({found->second, parts.size() - 1, parts.size() + 1});

  auto mergeAt = [&](std::size_t at) -> const Merge * {
    if (at == none || parts[at].after >= parts.size())
      return nullptr;
    const auto found =
        merges.find(pairOf(parts[at].token, parts[parts[at].after].token));
    return found == merges.end() ? nullptr : &found->second;
  };
  using Offer = std::pair<std::size_t, std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  auto offer = [&](std::size_t at) {
    if (const Merge *merge = mergeAt(at))
      offers.emplace(merge->rank, at);
  };
  for (std::size_t at = 0; at < parts.size(); ++at)
    offer(at);
  while (!offers.empty()) {
    const auto [rank, at] = offers.top();
    offers.pop();
    const Merge *merge = mergeAt(at);
    if (!merge || merge->rank != rank)
      continue;
    Part &part = parts[at];
    part.token = merge->result;
    part.after = std::exchange(parts[part.after].after, none);
    if (part.after < parts.size())
      parts[part.after].before = at;
    offer(part.before);
    offer(at);
  }
  for (std::size_t at = 0; at < parts.size(); at = parts[at].after)
    tokens.push_back(parts[at].token);
}

} // namespace llama
