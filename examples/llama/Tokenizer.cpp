#include "Tokenizer.h"

#include "Gguf.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace llama {
namespace {

using Integer = Gguf::Integer;
using Text = Gguf::Text;

constexpr Integer normalType = 1, controlType = 3, userDefinedType = 4,
                  unusedType = 5, byteType = 6;

/// In protected text, it and two more bytes stand for one. It is never UTF-8.
constexpr char escape = '\xFF';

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
  for (const char *name : {"add_sep_token", "remove_extra_whitespaces"})
    file.require<Integer>("tokenizer.ggml." + std::string(name), 0);
  file.refuseUnknown(
      "tokenizer.ggml.",
      {"add_bos_token", "add_eos_token", "add_sep_token", "add_space_prefix",
       "added_tokens", "bos_token_id", "eom_token_id", "eos_token_id",
       "eot_token_id", "merges", "model", "padding_token_id", "pre",
       "remove_extra_whitespaces", "scores", "token_type", "tokens",
       "unknown_token_id",
       // These serve other tokenizers, or other tasks.
       "cls_token_id", "fim_mid_token_id", "fim_pad_token_id",
       "fim_pre_token_id", "fim_rep_token_id", "fim_sep_token_id",
       "fim_suf_token_id", "mask_token_id", "middle_token_id",
       "prefix_token_id", "separator_token_id", "seperator_token_id",
       "suffix_token_id", "token_type_count"});
}

} // namespace

Tokenizer::Tokenizer(const Gguf &file, std::size_t vocabulary) : words(file) {
  checkSettings(file);
  const char *spaceKey = "tokenizer.ggml.add_space_prefix";
  if (!words.isSentencePiece)
    file.require<Integer>(spaceKey, 0);
  addsSpace = file.get<Integer>(spaceKey, words.isSentencePiece);
  readTokens(file, vocabulary);
  words.readRanks(file, vocabulary);
  readSpecialTokens(file);
}

void Tokenizer::readTokens(const Gguf &file, std::size_t vocabulary) {
  const auto &spellings = file.get<std::vector<Text>>("tokenizer.ggml.tokens");
  const std::vector<Integer> types =
      words.isSentencePiece
          ? file.get<std::vector<Integer>>("tokenizer.ggml.token_type")
          : typesOf(file, spellings);
  if (spellings.size() != vocabulary || types.size() != vocabulary)
    fail("the file is corrupt: it has ", spellings.size(), " tokens and ",
         types.size(), " token types, but ", vocabulary, " embeddings");
  for (Token token = 0; token < vocabulary; ++token) {
    const Integer type = types[token];
    const Text spelling = spellings[token];
    if (type < normalType || type > byteType)
      fail("the file is corrupt: token ", token, " has type ", type);
    const bool isPlain = type == normalType || type == byteType;
    texts.push_back(!isPlain           ? std::string(spelling)
                    : type == byteType ? words.addByte(token, spelling)
                                       : words.addOrdinary(token, spelling));
    controls.push_back(!isPlain && type != userDefinedType);
    if (!isPlain && type != unusedType && !spelling.empty())
      added[static_cast<unsigned char>(spelling[0])].push_back(token);
  }
  for (Tokens &some : added)
    std::ranges::sort(some, std::greater(),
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
  if (file.get<Integer>("tokenizer.ggml.add_bos_token",
                        words.prefersWholeWords || words.isSentencePiece))
    start = tokenOf("bos");
  if (file.get<Integer>("tokenizer.ggml.add_eos_token", 0))
    end = tokenOf("eos");
  for (const auto stop :
       {tokenOf("eos"), tokenOf("eot"), tokenOf("eom"), control("<|eot_id|>"),
        control("<|eom_id|>"), control("<|end_of_text|>"),
        control("<|im_end|>"), control("<|endoftext|>"), control("</s>")})
    if (stop)
      stops.push_back(*stop);
}

std::optional<Token> Tokenizer::control(std::string_view name) const {
  const std::optional<Token> token = addedAt(name);
  return token && texts[*token] == name ? token : std::nullopt;
}

std::optional<Token> Tokenizer::addedAt(std::string_view text) const {
  for (const Token token : added[static_cast<unsigned char>(text.front())])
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
    if (!part.empty())
      words.encode((addsSpace ? " " : "") +
                       (isProtected ? unprotect(part) : std::string(part)),
                   tokens);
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

} // namespace llama
