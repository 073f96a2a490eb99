#ifndef TORNADO_EXAMPLES_LLAMA_CONVERSATION_H
#define TORNADO_EXAMPLES_LLAMA_CONVERSATION_H

#include "Answerer.h"
#include "Chat.h"
#include "Options.h"

namespace llama {

inline Tokens operator+(Tokens first, const Tokens &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Answers each line of input. `pending` is what the model has yet to be fed
/// before the next question.
void converse(const Options &options, const Chat &chat, Engine &engine,
              Answerer &answerer, Tokens pending);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_CONVERSATION_H
