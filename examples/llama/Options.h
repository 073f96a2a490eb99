#ifndef TORNADO_EXAMPLES_LLAMA_OPTIONS_H
#define TORNADO_EXAMPLES_LLAMA_OPTIONS_H

#include "Command.h"
#include "Engine.h"

namespace llama {

struct Options {
  /// Throws a message for any misuse. Prints the help if that is asked for.
  Options(int count, char **words);

  std::string model, logitsFile;
  std::optional<std::string> prompt, systemPrompt, perplexityFile;
  std::optional<std::size_t> maxTokens, depth;
  std::optional<float> temperature, topP;
  std::uint64_t seed = std::random_device()();
  /// Its context is zero unless one was asked for.
  EngineSettings engine;
  bool interactive = false, raw = false, tokenize = false, bench = false;
  bool profiler = false, help = false;
  bool showCommand = false, executeAfterShow = false;
  /// The same run, with the runtime's variables spelled out.
  tornado::Command command;

private:
  struct Option;
  static std::span<const Option> all();
  void check() const;
  void set(const char *variable, const char *value);
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_OPTIONS_H
