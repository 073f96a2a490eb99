// llama-tornado: answers questions with a language model.

#include "Answerer.h"
#include "Bench.h"
#include "Conversation.h"
#include "Gguf.h"
#include "MappedFile.h"
#include "Options.h"
#include "Perplexity.h"

#include <filesystem>
#include <iomanip>
#include <iostream>
#include <utility>

#include <unistd.h>

using namespace llama;

namespace {

struct ModelFile {
  explicit ModelFile(const std::string &path) try
      : mapping(path), gguf(mapping.bytes()), model(gguf),
        tokenizer(gguf, model.vocabulary) {
  } catch (const std::runtime_error &error) {
    fail("'", path, "': ", error.what());
  }

  MappedFile mapping;
  Gguf gguf;
  Model model;
  Tokenizer tokenizer;
};

Tokens firstPromptOf(const Options &options, const Tokenizer &tokenizer,
                     const std::optional<Chat> &chat) {
  if (!options.prompt)
    return {};
  const Tokens tokens =
      chat ? chat->ask(*options.prompt) : tokenizer.encodeRaw(*options.prompt);
  if (tokens.empty())
    fail("the prompt is empty");
  return tokens;
}

/// An option comes first, and then what the file suggests.
Sampling samplingOf(const Options &options, const Gguf &file) {
  const auto choose = [&](std::optional<float> given, const char *key,
                          double most, double otherwise) -> float {
    const double value = given ? *given : file.get(key, otherwise);
    if (!(value >= 0 && value <= most))
      fail("'", options.model, "': the file is corrupt: '", key, "' is ",
           value);
    return value;
  };
  const char *temperature = "general.sampling.temp",
             *topP = "general.sampling.top_p";
  for (const Gguf::Text key : file.keysUnder("general.sampling."))
    if (key != temperature && key != topP)
      std::cerr << "llama-tornado: warning: the model suggests "
                << inQuotes(key) << ", which is not applied\n";
  const Sampling usual;
  return {choose(options.temperature, temperature, Sampling::maxTemperature,
                 usual.temperature),
          choose(options.topP, topP, 1, usual.topP), options.seed};
}

void load(Engine &engine, const Options &options) {
  std::string device;
  try {
    const tornado::Device chosen = tornado::defaultDevice();
    device = chosen.name();
    if (options.engine.cudaGraphs && chosen.backend() != tornado::Backend::PTX)
      fail("--cuda-graphs needs --ptx");
  } catch (const tornado::Error &error) {
    fail(error.what());
  }
  const bool isTerminal = isatty(STDERR_FILENO);
  int shown = -1;
  std::cerr << "Loading onto " << device << ":     ";
  engine.load([&](double share) {
    const int percent = static_cast<int>(share * 100);
    if (isTerminal)
      std::cerr << "\b\b\b\b" << std::setw(3) << percent << '%';
    else if (std::exchange(shown, percent / 25) != percent / 25)
      std::cerr << percent << (percent < 100 ? "% " : "%");
  });
  std::cerr << '\n';
}

void talk(const Options &options, const ModelFile &file, Engine &engine,
          std::optional<Chat> &chat, const Tokens &prompt) {
  std::error_code missing;
  if (std::filesystem::equivalent(options.logitsFile, options.model, missing))
    fail("--logits would overwrite the model");
  Answerer answerer(engine, file.tokenizer, options.maxTokens.value_or(512),
                    options.logitsFile, /*continuesText=*/options.raw);
  load(engine, options);
  if (!prompt.empty()) {
    const std::string answer = answerer.answer(prompt);
    if (chat)
      chat->remember(*options.prompt, answer);
  }
  if (options.interactive)
    converse(*chat, answerer, engine.context());
  std::cerr << "prompt: " << answerer.reading
            << "; generation: " << answerer.writing << '\n';
}

std::size_t usualContextOf(const Options &options) {
  return options.perplexityFile ? 512 : 4096 + options.depth.value_or(0);
}

void run(const Options &options) {
  ModelFile file(options.model);
  std::optional<Chat> chat;
  if (!options.raw && !options.bench && !options.perplexityFile)
    chat.emplace(file.gguf, file.tokenizer, options.systemPrompt);
  const Tokens prompt = firstPromptOf(options, file.tokenizer, chat);
  if (options.tokenize) {
    for (const Token &token : prompt)
      std::cout << token << (&token == &prompt.back() ? '\n' : ' ');
    return;
  }

  EngineSettings settings = options.engine;
  const std::size_t longest = file.model.context;
  if (settings.context > longest)
    fail("--context is ", settings.context, ", but the model's is ", longest);
  if (!settings.context)
    settings.context = std::min(longest, usualContextOf(options));
  if (prompt.size() > settings.context)
    fail("the prompt has ", prompt.size(), " tokens, but the context holds ",
         settings.context, "; shorten it",
         prompt.size() <= longest ? ", or raise --context" : "");
  ProfileSummary profile;
  if (options.profiler)
    settings.onProfile = [&](const auto &pass) { profile.add(pass); };

  std::vector<Tokens> chunks;
  if (options.perplexityFile)
    chunks =
        readChunks(*options.perplexityFile, file.tokenizer, settings.context);
  settings.measuresLosses = !chunks.empty();

  file.model.joinProjections();
  Engine engine(file.model, settings, samplingOf(options, file.gguf));
  if (options.perplexityFile) {
    load(engine, options);
    printPerplexity(engine, chunks);
  } else if (options.bench) {
    load(engine, options);
    bench(file.model, engine, options.depth.value_or(0),
          options.maxTokens.value_or(128));
  } else {
    talk(options, file, engine, chat, prompt);
  }
  if (options.profiler)
    profile.print(std::cerr);
}

} // namespace

int main(int count, char **words) try {
  const Options options(count, words);
  if (options.help)
    return 0;
  if (options.showCommand || options.executeAfterShow)
    std::cout << options.command.text() << '\n' << std::flush;
  if (options.showCommand && !options.executeAfterShow)
    return 0;
  options.command.exportEnvironment();
  run(options);
  return 0;
} catch (const std::bad_alloc &) {
  std::cerr << "llama-tornado: error: out of memory; lower --context\n";
  return 1;
} catch (const std::exception &error) {
  std::cerr << "llama-tornado: error: " << error.what() << '\n';
  return 1;
}
