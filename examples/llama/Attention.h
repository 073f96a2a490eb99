#ifndef TORNADO_EXAMPLES_LLAMA_ATTENTION_H
#define TORNADO_EXAMPLES_LLAMA_ATTENTION_H

#include "Forward.h"

namespace llama {

/// Appends the batch's projected keys and values to the cache. Then gives each
/// head a mix of the values up to its token, weighted by how well their keys
/// match its query.
void mixValues(const Model &model, const Layer &layer, Cache &cache,
               Batch &batch);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_ATTENTION_H
