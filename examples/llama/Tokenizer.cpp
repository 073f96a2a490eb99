#include "Tokenizer.h"

#include "Gguf.h"

#include <algorithm>
#include <queue>
#include <unordered_set>
#include <utility>

namespace llama {
namespace {

using Integer = Gguf::Integer;
using Text = Gguf::Text;

constexpr Integer normalType = 1, controlType = 3, userDefinedType = 4,
                  lastType = 6;

/// In protected text, it and two more bytes stand for one. It is never UTF-8.
constexpr char escape = '\xFF';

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
      fail("the file is corrupt: ", inQuotes(spelling), " is not a token");
    bytes += code < 256 ? static_cast<char>(code) : hidden[code - 256];
  }
  return bytes;
}

std::uint64_t pairOf(Token left, Token right) {
  return std::uint64_t{left} << 32 | right;
}

std::string unprotect(Text text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at)
    if (text[at] == escape && at + 2 < text.size()) {
      bytes +=
          static_cast<char>((text[at + 1] & 15) << 4 | (text[at + 2] & 15));
      at += 2;
    } else {
      bytes += text[at];
    }
  return bytes;
}

/// A file need not list the types. A control token is then one in angle
/// brackets that no merge makes.
std::vector<Integer> typesOf(const Gguf &file,
                             const std::vector<Text> &spellings) {
  if (const auto *listed =
          file.find<std::vector<Integer>>("tokenizer.ggml.token_type"))
    return *listed;
  std::unordered_set<std::string> merged;
  for (const Text merge : file.get<std::vector<Text>>("tokenizer.ggml.merges"))
    if (merge.starts_with('<')) {
      std::string joined(merge);
      std::erase(joined, ' ');
      merged.insert(joined);
    }
  const auto later =
      file.get<std::vector<Text>>("tokenizer.ggml.added_tokens", {});
  const std::unordered_set<Text> added(later.begin(), later.end());
  std::vector<Integer> types;
  types.reserve(spellings.size());
  for (const Text spelling : spellings)
    types.push_back(spelling.starts_with('<') && spelling.ends_with('>') &&
                            !merged.contains(std::string(spelling))
                        ? controlType
                    : added.contains(spelling) ? userDefinedType
                                               : normalType);
  return types;
}

/// Refuses each setting that the tokenizer would not follow.
void checkSettings(const Gguf &file) {
  for (const char *name :
       {"add_sep_token", "add_space_prefix", "remove_extra_whitespaces"})
    file.require<Integer>("tokenizer.ggml." + std::string(name), 0);
  file.refuseUnknown(
      "tokenizer.ggml.",
      {"add_bos_token", "add_eos_token", "add_sep_token", "add_space_prefix",
       "added_tokens", "bos_token_id", "eom_token_id", "eos_token_id",
       "eot_token_id", "merges", "model", "padding_token_id", "pre",
       "remove_extra_whitespaces", "token_type", "tokens", "unknown_token_id",
       // These serve other tokenizers, or other tasks.
       "cls_token_id", "fim_mid_token_id", "fim_pad_token_id",
       "fim_pre_token_id", "fim_rep_token_id", "fim_sep_token_id",
       "fim_suf_token_id", "mask_token_id", "middle_token_id",
       "prefix_token_id", "scores", "separator_token_id", "seperator_token_id",
       "suffix_token_id", "token_type_count"});
}

} // namespace

Tokenizer::Tokenizer(const Gguf &file, std::size_t vocabulary) {
  readPatterns(file);
  checkSettings(file);
  readTokens(file, vocabulary);
  readMerges(file);
  readSpecialTokens(file);
}

void Tokenizer::readTokens(const Gguf &file, std::size_t vocabulary) {
  const auto &spellings = file.get<std::vector<Text>>("tokenizer.ggml.tokens");
  const std::vector<Integer> types = typesOf(file, spellings);
  if (spellings.size() != vocabulary || types.size() != vocabulary)
    fail("the file is corrupt: it has ", spellings.size(), " tokens and ",
         types.size(), " token types, but ", vocabulary, " embeddings");
  for (Token token = 0; token < vocabulary; ++token) {
    if (types[token] < normalType || types[token] > lastType)
      fail("the file is corrupt: token ", token, " has type ", types[token]);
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
}

void Tokenizer::readSpecialTokens(const Gguf &file) {
  auto tokenOf = [&](const std::string &name) -> std::optional<Token> {
    const std::string key = "tokenizer.ggml." + name + "_token_id";
    const Integer *number = file.find<Integer>(key);
    if (number && static_cast<std::uint64_t>(*number) >= texts.size())
      fail("the file is corrupt: '", key, "' is ", *number);
    return number ? std::optional<Token>(*number) : std::nullopt;
  };
  for (const auto &[name, token] : {std::pair("bos_token", tokenOf("bos")),
                                    {"eos_token", tokenOf("eos")},
                                    {"pad_token", tokenOf("padding")},
                                    {"unk_token", tokenOf("unknown")}})
    if (token)
      named.emplace(name, *token);
  if (file.get<Integer>("tokenizer.ggml.add_bos_token", prefersWholeWords))
    start = tokenOf("bos");
  if (file.get<Integer>("tokenizer.ggml.add_eos_token", 0))
    end = tokenOf("eos");
  for (const auto stop :
       {tokenOf("eos"), tokenOf("eot"), tokenOf("eom"), control("<|eot_id|>"),
        control("<|eom_id|>"), control("<|end_of_text|>"),
        control("<|im_end|>"), control("<|endoftext|>")})
    if (stop)
      stops.push_back(*stop);
}

void Tokenizer::readPatterns(const Gguf &file) {
  if (const Text kind = file.get<Text>("tokenizer.ggml.model"); kind != "gpt2")
    fail("the tokenizer ", inQuotes(kind),
         " is not supported; use a model with byte-level BPE, such as Llama 3");
  const Text name = file.get<Text>("tokenizer.ggml.pre");
  prefersWholeWords =
      name == "llama-bpe" || name == "llama3" || name == "llama-v3";
  if (name == "smollm")
    patterns.emplace_back(R"(\p{N})");
  else if (name != "gpt-2" && !prefersWholeWords)
    fail("the pre-tokenizer ", inQuotes(name),
         " is not supported; those that are: llama-bpe, smollm, gpt-2");
  patterns.emplace_back(prefersWholeWords ? llama3Pattern : gpt2Pattern);
}

void Tokenizer::readMerges(const Gguf &file) {
  for (const Text merge :
       file.get<std::vector<Text>>("tokenizer.ggml.merges")) {
    auto tokenOf = [&](const std::string &bytes) {
      const auto found = ordinary.find(bytes);
      if (found == ordinary.end())
        fail("the file is corrupt: the merge ", inQuotes(merge),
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

std::optional<Token> Tokenizer::addedAt(std::string_view text) const {
  for (const Token token : added)
    if (text.starts_with(texts[token]))
      return token;
  return std::nullopt;
}

std::string Tokenizer::protect(std::string_view text) const {
  std::string result;
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text.front());
    if (const auto token = addedAt(text);
        (token && controls[*token]) || text.front() == escape)
      result += {escape, static_cast<char>(0x80 | byte >> 4),
                 static_cast<char>(0x80 | (byte & 15))};
    else
      result += text.front();
  }
  return result;
}

Tokens Tokenizer::encodeRaw(std::string_view text) const {
  Tokens tokens = encode(text, /*isProtected=*/false);
  if (end)
    tokens.push_back(*end);
  return tokens;
}

Tokens Tokenizer::encodeProtected(std::string_view text) const {
  return encode(text, /*isProtected=*/true);
}

Tokens Tokenizer::encode(std::string_view text, bool isProtected) const {
  Tokens tokens;
  if (start && !text.starts_with(texts[*start]))
    tokens.push_back(*start);
  const auto appendPlain = [&](std::string_view part) {
    appendPieces(isProtected ? unprotect(part) : std::string(part), 0, tokens);
  };
  for (std::size_t at = 0; at < text.size();) {
    const auto found = addedAt(text.substr(at));
    if (!found) {
      ++at;
      continue;
    }
    appendPlain(text.substr(0, at));
    tokens.push_back(*found);
    text.remove_prefix(std::exchange(at, 0) + texts[*found].size());
  }
  appendPlain(text);
  return tokens;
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
