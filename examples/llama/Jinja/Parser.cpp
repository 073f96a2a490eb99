#include "Parser.h"

#include "Lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace llama::jinja {
namespace {

constexpr unsigned maxHeight = 100;

Node constant(Value value) { return {.constant = std::move(value)}; }

void adopt(Node &parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  if (parent.height > maxHeight)
    fail("it is nested too deeply");
  parent.children.push_back(std::move(child));
}

template <typename... Children>
Node make(Kind kind, const std::string &name, Children... children) {
  Node node{.kind = kind, .name = name};
  (adopt(node, std::move(children)), ...);
  return node;
}

/// The binary operators, from the loosest to the tightest.
constexpr std::array<std::array<std::string_view, 7>, 6> operators{
    {{"or"},
     {"and"},
     {"==", "!=", "<", "<=", ">", ">=", "in"},
     {"+", "-"},
     {"~"},
     {"*", "//", "%"}}};
constexpr std::size_t comparisons = 2;

class Parser {
public:
  explicit Parser(std::string_view source) : lexemes(lex(source)) {}

  Node run() {
    Node all = block();
    if (peek().kind != Lexeme::End)
      unexpected();
    return all;
  }

private:
  /// Counts a level of recursion for as long as it lives.
  struct Descent {
    explicit Descent(unsigned &depth) : depth(depth) {
      if (++depth > maxHeight)
        fail("it is nested too deeply");
    }
    ~Descent() { --depth; }
    unsigned &depth;
  };

  const Lexeme &peek(std::size_t ahead = 0) const {
    return lexemes[std::min(at + ahead, lexemes.size() - 1)];
  }

  bool sees(std::string_view word, std::size_t ahead = 0) const {
    const Lexeme &next = peek(ahead);
    return (next.kind == Lexeme::Name || next.kind == Lexeme::Symbol) &&
           next.text == word;
  }

  bool skip(std::string_view word) { return sees(word) && ++at; }

  [[noreturn]] void unexpected() const {
    fail(inQuotes(peek().text), " is misplaced or not supported");
  }

  void expect(std::string_view word) {
    if (!skip(word))
      unexpected();
  }

  std::string name() {
    if (peek().kind != Lexeme::Name)
      unexpected();
    return lexemes[at++].text;
  }

  /// Stops after the "{%" of a tag that starts no statement.
  Node block() {
    const Descent descent(depth);
    Node all{Kind::Block};
    while (peek().kind != Lexeme::End) {
      if (peek().kind == Lexeme::Text) {
        adopt(all, make(Kind::Print, "", constant(lexemes[at++].text)));
      } else if (skip("{{")) {
        adopt(all, make(Kind::Print, "", expression()));
        expect("}}");
      } else {
        expect("{%");
        if (peek().text.starts_with("end") || sees("else") || sees("elif"))
          break;
        adopt(all, statement());
        expect("%}");
      }
    }
    return all;
  }

  Node body() {
    expect("%}");
    return block();
  }

  Node bodyUntil(std::string_view end) {
    Node statements = body();
    expect(end);
    return statements;
  }

  Node statement() {
    if (skip("if"))
      return ifStatement();
    if (skip("for"))
      return forStatement();
    if (skip("set")) {
      Node target = make(Kind::Variable, name());
      if (skip("."))
        target = make(Kind::Member, "", std::move(target), constant(name()));
      return make(Kind::Set, "", std::move(target),
                  skip("=") ? expression() : bodyUntil("endset"));
    }
    if (skip("macro")) {
      Node macro = make(Kind::Macro, name());
      adopt(macro, withArguments({Kind::Call}));
      adopt(macro, bodyUntil("endmacro"));
      return macro;
    }
    // It marks the answers in training data.
    if (skip("generation"))
      return make(Kind::Print, "", bodyUntil("endgeneration"));
    if (skip("break"))
      return {Kind::Break};
    expect("continue");
    return {Kind::Continue};
  }

  Node elseUntil(std::string_view end) {
    if (skip("else"))
      return bodyUntil(end);
    expect(end);
    return {Kind::Block};
  }

  Node ifStatement() {
    const Descent descent(depth);
    Node choice = make(Kind::If, "", binary());
    adopt(choice, body());
    adopt(choice, skip("elif") ? ifStatement() : elseUntil("endif"));
    return choice;
  }

  Node forStatement() {
    Node targets{Kind::List};
    do
      adopt(targets, make(Kind::Variable, name()));
    while (skip(","));
    expect("in");
    Node loop = make(Kind::For, "", std::move(targets), binary());
    adopt(loop, skip("if") ? expression() : constant(true));
    adopt(loop, body());
    adopt(loop, elseUntil("endfor"));
    return loop;
  }

  Node expression() {
    const Descent descent(depth);
    Node first = binary();
    if (!skip("if"))
      return first;
    Node choice = make(Kind::If, "", binary(), std::move(first));
    adopt(choice, skip("else") ? expression() : constant({}));
    return choice;
  }

  Node binary(std::size_t level = 0) {
    if (level == operators.size())
      return withFilters(unary());
    if (level == comparisons && skip("not")) {
      const Descent descent(depth);
      return make(Kind::Not, "", binary(level));
    }
    Node left = binary(level + 1);
    const bool isNegated = level == comparisons && sees("in", 1) && skip("not");
    while (std::ranges::any_of(operators[level],
                               [&](auto word) { return sees(word); })) {
      const std::string word = lexemes[at++].text;
      const Kind kind = word == "or"    ? Kind::Or
                        : word == "and" ? Kind::And
                                        : Kind::Operator;
      left = make(kind, word, std::move(left), binary(level + 1));
      // A chain such as a < b < c would need a rule of its own.
      if (level == comparisons)
        break;
    }
    return isNegated ? make(Kind::Not, "", std::move(left)) : left;
  }

  Node unary() {
    const bool isNegative = skip("-");
    Node operand = withSuffixes(primary());
    if (!isNegative)
      return operand;
    return make(Kind::Operator, "-", constant(Integer{0}), std::move(operand));
  }

  Node primary() {
    if (peek().kind == Lexeme::String) {
      std::string text;
      while (peek().kind == Lexeme::String)
        text += lexemes[at++].text;
      return constant(text);
    }
    if (peek().kind == Lexeme::Number)
      return constant(number());
    if (skip("true") || skip("True"))
      return constant(true);
    if (skip("false") || skip("False"))
      return constant(false);
    if (skip("none") || skip("None"))
      return constant(None());
    if (skip("["))
      return withElements({Kind::List}, "]");
    if (skip("{"))
      return withElements({Kind::Dict}, "}");
    if (skip("(")) {
      Node first = expression();
      if (skip(")"))
        return first;
      expect(",");
      return withElements(make(Kind::List, "", std::move(first)), ")");
    }
    const std::string word = name();
    return sees("(") ? withArguments(make(Kind::Call, word))
                     : make(Kind::Variable, word);
  }

  Integer number() {
    const std::string &digits = peek().text;
    const char *end = digits.data() + digits.size();
    Integer value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (stop != end || error != std::errc())
      unexpected();
    ++at;
    return value;
  }

  Node withElements(Node node, std::string_view close) {
    while (!skip(close)) {
      if (close == ")" && sees("=", 1)) {
        const std::string parameter = name();
        expect("=");
        adopt(node, make(Kind::Named, parameter, expression()));
      } else {
        adopt(node, expression());
      }
      if (node.kind == Kind::Dict) {
        expect(":");
        adopt(node, expression());
      }
      if (!sees(close))
        expect(",");
    }
    return node;
  }

  Node withArguments(Node node) {
    return skip("(") ? withElements(std::move(node), ")") : node;
  }

  Node withSuffixes(Node subject) {
    for (;;) {
      if (skip("[")) {
        subject = subscript(std::move(subject));
      } else if (skip(".")) {
        const std::string member = name();
        subject =
            sees("(")
                ? withArguments(make(Kind::Method, member, std::move(subject)))
                : make(Kind::Member, "", std::move(subject), constant(member));
      } else {
        return subject;
      }
    }
  }

  Node subscript(Node subject) {
    const auto bound = [&] {
      return sees(":") || sees("]") ? constant(None()) : expression();
    };
    Node node = make(Kind::Member, "", std::move(subject), bound());
    if (skip(":")) {
      node.kind = Kind::Slice;
      adopt(node, bound());
      adopt(node, skip(":") ? bound() : constant(None()));
    }
    expect("]");
    return node;
  }

  Node withFilters(Node subject) {
    for (;;) {
      if (skip("|")) {
        subject = withArguments(make(Kind::Filter, name(), std::move(subject)));
      } else if (skip("is")) {
        const bool isNegated = skip("not");
        subject = withArguments(make(Kind::Test, name(), std::move(subject)));
        if (isNegated)
          subject = make(Kind::Not, "", std::move(subject));
      } else {
        return subject;
      }
    }
  }

  const std::vector<Lexeme> lexemes;
  std::size_t at = 0;
  unsigned depth = 0;
};

} // namespace

Node parse(std::string_view source) {
  constexpr std::size_t maxSize = 1 << 18;
  if (source.size() > maxSize)
    fail("it is longer than ", maxSize, " bytes");
  return Parser(source).run();
}

} // namespace llama::jinja
