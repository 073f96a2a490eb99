#ifndef TORNADO_EXAMPLES_LLAMA_JINJA_PARSER_H
#define TORNADO_EXAMPLES_LLAMA_JINJA_PARSER_H

#include "Value.h"

namespace llama::jinja {

/// Each comment names the children.
enum class Kind {
  Constant,
  Variable,
  /// The elements.
  List,
  /// Keys and values in turn.
  Dict,
  /// The subject and the key.
  Member,
  /// The subject, start, stop and step.
  Slice,
  /// The operand.
  Not,
  /// Two operands.
  And,
  Or,
  Operator,
  /// The arguments, of which the subject is the first.
  Test,
  Filter,
  Method,
  /// The arguments.
  Call,
  /// The value of an argument that has a name.
  Named,
  /// The condition, and the two ways. It is an expression or a statement.
  If,
  /// The statements. As an expression, it is the text that they print.
  Block,
  /// The value.
  Print,
  /// The target and the value.
  Set,
  /// The targets, the sequence, the condition on elements, the body, and what
  /// to do if there are no elements.
  For,
  Break,
  Continue,
  /// The parameters, as a Call, and the body.
  Macro,
};

struct Node {
  Kind kind = Kind::Constant;
  std::vector<Node> children;
  std::string name;
  Value constant;
  /// Of the tree below it. A limit on it bounds every recursion.
  unsigned height = 0;
};

/// Returns a Block. Throws a message for syntax that is wrong or not supported.
Node parse(std::string_view source);

} // namespace llama::jinja

#endif // TORNADO_EXAMPLES_LLAMA_JINJA_PARSER_H
