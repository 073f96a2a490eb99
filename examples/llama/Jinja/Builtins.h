// Jinja's operators, tests and filters, and Python's methods, as far as chat
// templates use them for plain messages. Any other throws a message.

#ifndef TORNADO_EXAMPLES_LLAMA_JINJA_BUILTINS_H
#define TORNADO_EXAMPLES_LLAMA_JINJA_BUILTINS_H

#include "Value.h"

namespace llama::jinja {

Value applyOperator(std::string_view name, const Value &left,
                    const Value &right);

// The first argument of each is its subject.
bool applyTest(std::string_view name, const List &arguments);
Value applyFilter(std::string_view name, const List &arguments);
Value applyMethod(std::string_view name, const List &arguments);

} // namespace llama::jinja

#endif // TORNADO_EXAMPLES_LLAMA_JINJA_BUILTINS_H
