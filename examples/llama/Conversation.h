#ifndef TORNADO_EXAMPLES_LLAMA_CONVERSATION_H
#define TORNADO_EXAMPLES_LLAMA_CONVERSATION_H

#include "Answerer.h"
#include "Chat.h"

namespace llama {

/// Answers each line of input, with a context of so many tokens.
void converse(Chat &chat, Answerer &answerer, std::size_t context);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_CONVERSATION_H
