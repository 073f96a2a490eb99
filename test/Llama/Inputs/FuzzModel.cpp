// libFuzzer's entry: any bytes give a usable model or a message. Those that
// start with a brace are a chat template instead.

#include "../../../examples/llama/Chat.h"
#include "../../../examples/llama/Gguf.h"
#include "../../../examples/llama/Jinja/Renderer.h"

using namespace llama;

static float readEnds(const Matrix &matrix) {
  float sum = 0;
  matrix.withWeights([&](const auto *weights) {
    sum = weightAt(weights, 0) +
          weightAt(weights, matrix.rows * matrix.columns - 1);
  });
  return sum;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::byte *data,
                                      std::size_t size) try {
  if (const std::string_view text(reinterpret_cast<const char *>(data), size);
      text.starts_with('{')) {
    const jinja::Dict message{{"role", "user"}, {"content", " wörld"}};
    jinja::render(jinja::parse(text), {{"messages", jinja::List{message}}}, 0);
    return 0;
  }
  const Gguf file({data, size});
  Model model(file);
  model.joinProjections();
  volatile float sum = readEnds(model.embedding) + readEnds(model.classifier) +
                       model.finalNorm[model.width - 1];
  for (const Layer &layer : model.layers)
    for (const Matrix &matrix : layer.matrices())
      sum = sum + readEnds(matrix);
  const Tokenizer tokenizer(file, model.vocabulary);
  Tokens tokens = tokenizer.encodeRaw("hello<|im_end|> wörld 1234\n\n");
  Chat chat(file, tokenizer, std::nullopt);
  chat.remember("hello<|im_end|>", "wörld");
  for (const Token token : chat.ask("hello whole world"))
    tokens.push_back(token);
  for (const Token token : tokens)
    if (token >= model.vocabulary)
      __builtin_trap();
  return 0;
} catch (const std::runtime_error &) {
  return 0;
}
