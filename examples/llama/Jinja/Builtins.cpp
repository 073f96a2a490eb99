#include "Builtins.h"

#include <algorithm>

namespace llama::jinja {
namespace {

/// A call, to be matched against what is implemented.
struct Call {
  /// Whether it has this name, and so many arguments after its subject.
  bool is(std::string_view wanted, std::size_t least = 0,
          std::size_t most = 0) const {
    return name == wanted && arguments.size() > least &&
           arguments.size() <= std::max(least, most) + 1;
  }

  /// Undefined if it is left out.
  Value operator[](std::size_t index) const {
    return index < arguments.size() ? arguments[index] : Value();
  }

  [[noreturn]] void refuse(const char *kind) const {
    fail("this use of the ", kind, " ", inQuotes(name), " is not supported");
  }

  std::string_view name;
  const List &arguments;
};

bool contains(const Value &whole, const Value &part) {
  if (whole.as<std::string>())
    return whole.text().find(part.text()) != std::string::npos;
  return std::ranges::count(whole.elements(), part) > 0;
}

Integer calculate(std::string_view name, Integer left, Integer right) {
  constexpr Integer largest = INT32_MAX;
  if (std::max(left, right) > largest || std::min(left, right) < -largest)
    fail("a number is too large");
  if (name == "+" || name == "-")
    return name == "+" ? left + right : left - right;
  if (name == "*")
    return left * right;
  if (right == 0)
    fail("it divides by zero");
  // Python rounds down.
  const Integer rest = (left % right + right) % right;
  return name == "%" ? rest : (left - rest) / right;
}

List split(std::string_view text, std::string_view separator) {
  if (separator.empty())
    fail("the separator is empty");
  List parts;
  for (std::size_t end = 0; (end = text.find(separator)) != text.npos;
       text.remove_prefix(end + separator.size())) {
    if (parts.size() > Value::maxWeight / sizeof(Value))
      fail("a value is too large");
    parts.emplace_back(std::string(text.substr(0, end)));
  }
  parts.emplace_back(std::string(text));
  return parts;
}

std::string join(const List &parts, const std::string &separator) {
  if (parts.size() * separator.size() > Value::maxWeight)
    fail("a value is too large");
  std::string joined;
  for (const Value &part : parts)
    joined += (&part == parts.data() ? "" : separator) + part.printed();
  return joined;
}

/// The first `capitals` letters become upper case, and the others lower case.
std::string withCapitals(std::string text, std::size_t capitals) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] & 0x80)
      fail("changing the case of text that is not ASCII is not supported");
    text[at] = at < capitals ? std::toupper(text[at]) : std::tolower(text[at]);
  }
  return text;
}

/// `selectattr` and `rejectattr`.
List selectByMember(const Call &call, bool wanted) {
  List selected;
  for (const Value &element : call[0].elements()) {
    List subject{element.at(call[1])};
    if (call.arguments.size() > 3)
      subject.push_back(call[3]);
    if (wanted == (call.arguments.size() > 2
                       ? applyTest(call[2].text(), subject)
                       : subject[0].isTrue()))
      selected.push_back(element);
  }
  return selected;
}

} // namespace

Value applyOperator(std::string_view name, const Value &left,
                    const Value &right) {
  if (name == "==" || name == "!=")
    return (left == right) == (name == "==");
  if (name == "in")
    return contains(right, left);
  if (name == "~")
    return left.printed() + right.printed();
  if (name == "+" && left.as<std::string>())
    return left.text() + right.text();
  if (name == "+" && left.as<List>() && right.as<List>()) {
    List both = left.elements();
    std::ranges::copy(*right.as<List>(), std::back_inserter(both));
    return both;
  }
  if (name == "<" || name == ">=")
    return (left.number() < right.number()) == (name == "<");
  if (name == ">" || name == "<=")
    return (left.number() > right.number()) == (name == ">");
  return calculate(name, left.number(), right.number());
}

bool applyTest(std::string_view name, const List &arguments) {
  const Call call{name, arguments};
  const Value subject = call[0];
  if (call.is("defined") || call.is("undefined"))
    return !subject.as<Undefined>() == call.is("defined");
  if (call.is("none"))
    return subject.as<None>();
  if (call.is("true") || call.is("false"))
    return subject.as<bool>() && subject.isTrue() == call.is("true");
  if (call.is("boolean"))
    return subject.as<bool>();
  if (call.is("number"))
    return subject.as<Integer>() || subject.as<bool>();
  if (call.is("string"))
    return subject.as<std::string>();
  if (call.is("mapping"))
    return subject.as<Dict>();
  if (call.is("iterable") || call.is("sequence"))
    return subject.as<std::string>() || subject.as<List>() ||
           subject.as<Dict>() || subject.as<Undefined>();
  if (call.is("odd") || call.is("even"))
    return (subject.number() % 2 != 0) == call.is("odd");
  if (call.is("equalto", 1) || call.is("eq", 1) || call.is("==", 1))
    return subject == call[1];
  if (call.is("ne", 1) || call.is("!=", 1))
    return subject != call[1];
  if (call.is("in", 1))
    return contains(call[1], subject);
  call.refuse("test");
}

Value applyFilter(std::string_view name, const List &arguments) {
  const Call call{name, arguments};
  const Value subject = call[0];
  if (call.is("string"))
    return subject.printed();
  if (call.is("default", 1, 2))
    return subject.as<Undefined>() || (call[2].isTrue() && !subject.isTrue())
               ? call[1]
               : subject;
  if (call.is("length") || call.is("count"))
    return Integer{std::ssize(subject.elements())};
  if (call.is("list"))
    return subject.elements();
  if (call.is("first") || call.is("last"))
    return Value(subject.elements()).at(Integer{call.is("first") ? 0 : -1});
  if (call.is("join", 0, 1))
    return join(subject.elements(), call[1].printed());
  if (call.is("selectattr", 1, 3) || call.is("rejectattr", 1, 3))
    return selectByMember(call, /*wanted=*/name == "selectattr");
  if (call.is("items"))
    return applyMethod(name, arguments);
  if (call.is("trim", 0, 1))
    return applyMethod("strip", {subject.printed(), call[1]});
  if (call.is("lower") || call.is("upper") || call.is("capitalize"))
    return applyMethod(name, {subject.printed()});
  if (call.is("replace", 2))
    return applyMethod(name, {subject.printed(), call[1], call[2]});
  call.refuse("filter");
}

Value applyMethod(std::string_view name, const List &arguments) {
  const Call call{name, arguments};
  if (const Dict *dict = arguments[0].as<Dict>()) {
    if (call.is("get", 1, 2)) {
      Value found = call[0].at(call[1]);
      if (!found.as<Undefined>())
        return found;
      return arguments.size() > 2 ? call[2] : None();
    }
    if (!call.is("items"))
      call.refuse("method");
    List pairs;
    for (const auto &[key, element] : *dict)
      pairs.emplace_back(List{key, element});
    return pairs;
  }
  if (!arguments[0].as<std::string>())
    call.refuse("method");
  const std::string &text = arguments[0].text();
  if (call.is("strip", 0, 1))
    return std::string(stripEnd(stripStart(text, call[1]), call[1]));
  if (call.is("lstrip", 0, 1))
    return std::string(stripStart(text, call[1]));
  if (call.is("rstrip", 0, 1))
    return std::string(stripEnd(text, call[1]));
  if (call.is("startswith", 1))
    return text.starts_with(call[1].text());
  if (call.is("endswith", 1))
    return text.ends_with(call[1].text());
  if (call.is("split", 1))
    return split(text, call[1].text());
  if (call.is("replace", 2))
    return join(split(text, call[1].text()), call[2].text());
  if (call.is("lower") || call.is("upper"))
    return withCapitals(text, call.is("upper") ? text.size() : 0);
  if (call.is("capitalize"))
    return withCapitals(text, 1);
  call.refuse("method");
}

} // namespace llama::jinja
