// Runs a Jinja template as Hugging Face's transformers does. No template can
// take more than a few seconds or a few hundred megabytes.

#ifndef TORNADO_EXAMPLES_LLAMA_JINJA_RENDERER_H
#define TORNADO_EXAMPLES_LLAMA_JINJA_RENDERER_H

#include "Parser.h"

#include <ctime>

namespace llama::jinja {

/// `now` is the time that `strftime_now` prints. Throws a message if the
/// template raises one, or reaches something that is not supported.
std::string render(const Node &block, Dict variables, std::time_t now);

} // namespace llama::jinja

#endif // TORNADO_EXAMPLES_LLAMA_JINJA_RENDERER_H
