#include "Value.h"

#include <algorithm>

namespace llama::jinja {

void Value::include(std::size_t moreBytes, unsigned depthOfPart) {
  constexpr unsigned maxDepth = 32;
  bytes += moreBytes;
  depth = std::max(depth, depthOfPart + 1);
  if (bytes > maxWeight || depth > maxDepth)
    fail("a value is too large");
}

Value::Value(std::string text) {
  include(text.size(), 0);
  data = std::make_shared<const std::string>(std::move(text));
}

Value::Value(List list) {
  for (const Value &element : list)
    include(element.bytes, element.depth);
  data = std::make_shared<const List>(std::move(list));
}

Value::Value(Dict dict) {
  for (const auto &[key, element] : dict)
    include(key.size() + element.bytes, element.depth);
  data = std::make_shared<const Dict>(std::move(dict));
}

const std::string &Value::text() const {
  if (!as<std::string>())
    fail("a string is needed");
  return *as<std::string>();
}

Integer Value::number() const {
  if (!as<Integer>() && !as<bool>())
    fail("a whole number is needed");
  return as<bool>() ? *as<bool>() : *as<Integer>();
}

bool Value::isTrue() const {
  if (as<Integer>() || as<bool>())
    return number() != 0;
  if (as<std::string>() || as<List>() || as<Dict>())
    return bytes > Value().bytes;
  return !as<Undefined>() && !as<None>();
}

std::string Value::printed() const {
  if (as<std::string>())
    return text();
  if (as<Integer>())
    return std::to_string(number());
  if (as<bool>())
    return isTrue() ? "True" : "False";
  if (!as<None>() && !as<Undefined>())
    fail("printing anything but a string or a number is not supported");
  return as<None>() ? "None" : "";
}

static bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

static std::string_view firstCharacter(std::string_view text) {
  return {text.begin(),
          std::find_if_not(text.begin() + 1, text.end(), continuesCharacter)};
}

static std::string_view lastCharacter(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && continuesCharacter(text[start]))
    --start;
  return text.substr(start);
}

List Value::elements() const {
  if (as<List>())
    return *as<List>();
  List all;
  if (as<Dict>()) {
    for (const auto &[key, element] : *as<Dict>())
      all.emplace_back(key);
  } else if (!as<Undefined>()) {
    if (text().size() > maxWeight / sizeof(Value))
      fail("a value is too large");
    for (std::string_view rest = text(); !rest.empty();
         rest.remove_prefix(all.back().text().size()))
      all.emplace_back(std::string(firstCharacter(rest)));
  }
  return all;
}

Value lookUp(const Dict &dict, std::string_view name) {
  for (auto entry = dict.rbegin(); entry != dict.rend(); ++entry)
    if (entry->first == name)
      return entry->second;
  return {};
}

Value Value::at(const Value &key) const {
  if (as<Undefined>())
    fail("a value is undefined");
  if (as<Dict>() && key.as<std::string>())
    return lookUp(*as<Dict>(), key.text());
  if (as<std::string>() && key.as<Integer>())
    return Value(elements()).at(key);
  if (!as<List>() || (!key.as<Integer>() && !key.as<bool>()))
    return {};
  const Integer size = std::ssize(*as<List>()),
                index = key.number() + (key.number() < 0 ? size : 0);
  return index >= 0 && index < size ? (*as<List>())[index] : Value();
}

Value Value::slice(const Value &start, const Value &stop,
                   const Value &step) const {
  if (!as<List>() && !as<std::string>())
    fail("a slice needs a list or a string");
  const List all = elements();
  const Integer size = std::ssize(all),
                stride = step.as<None>()
                             ? 1
                             : std::clamp(step.number(), -size - 1, size + 1);
  if (stride == 0)
    fail("a slice has a step of zero");
  const Integer first = stride > 0 ? 0 : size - 1, end = stride > 0 ? size : -1;
  const auto bound = [&](const Value &given, Integer otherwise) {
    if (given.as<None>())
      return otherwise;
    return std::clamp(given.number() + (given.number() < 0 ? size : 0),
                      std::min(first, end), std::max(first, end));
  };
  List part;
  for (Integer at = bound(start, first); (bound(stop, end) - at) * stride > 0;
       at += stride)
    part.push_back(all[at]);
  if (as<List>())
    return part;
  std::string joined;
  for (const Value &character : part)
    joined += character.text();
  return joined;
}

bool Value::operator==(const Value &other) const {
  if ((as<Integer>() || as<bool>()) &&
      (other.as<Integer>() || other.as<bool>()))
    return number() == other.number();
  if (data.index() != other.data.index())
    return false;
  if (as<std::string>())
    return text() == other.text();
  if (as<List>())
    return *as<List>() == *other.as<List>();
  if (as<Dict>())
    return std::ranges::is_permutation(*as<Dict>(), *other.as<Dict>());
  if (as<Namespace>() || as<Function>())
    fail("comparing namespaces or functions is not supported");
  return true;
}

static bool isIn(std::string_view character, const Value &set) {
  constexpr std::string_view whiteSpace =
      " \t\n\v\f\r\x1C\x1D\x1E\x1F\u0085\u00A0\u1680\u2000\u2001\u2002\u2003"
      "\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F"
      "\u3000";
  const std::string_view all =
      set.as<Undefined>() || set.as<None>() ? whiteSpace : set.text();
  return all.find(character) != all.npos;
}

std::string_view stripStart(std::string_view text, const Value &set) {
  while (!text.empty() && isIn(firstCharacter(text), set))
    text.remove_prefix(firstCharacter(text).size());
  return text;
}

std::string_view stripEnd(std::string_view text, const Value &set) {
  while (!text.empty() && isIn(lastCharacter(text), set))
    text.remove_suffix(lastCharacter(text).size());
  return text;
}

} // namespace llama::jinja
