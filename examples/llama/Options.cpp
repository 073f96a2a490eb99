#include "Options.h"

#include "Failure.h"
#include "common/CommandLine.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace llama {

struct Options::Option {
  const char *flags;
  /// Empty if it takes no value.
  std::string_view operand;
  const char *help;
  void (*apply)(Options &, const std::string &value);
};

template <typename Number>
static Number parse(const std::string &text, Number least, Number most) {
  Number number{};
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end ||
      !(number >= least && number <= most))
    fail("'", text, "' is not a ", std::is_integral_v<Number> ? "whole " : "",
         "number from ", least, " to ", most);
  return number;
}

std::span<const Options::Option> Options::all() {
  using Self = Options &;
  using Value = const std::string &;
  constexpr std::size_t most = 1 << 28;
  static constexpr Option options[] = {
      {"-m,--model", "FILE", "A GGUF file",
       [](Self self, Value value) { self.model = value; }},
      {"-p,--prompt", "TEXT", "What to ask",
       [](Self self, Value value) { self.prompt = value; }},
      {"--system-prompt", "TEXT", "How the model is to behave",
       [](Self self, Value value) { self.systemPrompt = value; }},
      {"--interactive", "", "Read a question from each line of input",
       [](Self self, Value) { self.interactive = true; }},
      {"--raw", "", "Continue the prompt as it is, with no chat format",
       [](Self self, Value) { self.raw = true; }},
      {"--temperature", "T", "0 is greedy (default: the model's, or 0.7)",
       [](Self self, Value value) {
         self.temperature = parse<float>(value, 0, Sampling::maxTemperature);
       }},
      {"--top-p", "P", "The share to draw from (default: the model's, or 0.95)",
       [](Self self, Value value) { self.topP = parse<float>(value, 0, 1); }},
      {"--seed", "N", "Make the draws repeatable (default: random)",
       [](Self self, Value value) {
         self.seed = parse<std::uint64_t>(value, 0, UINT64_MAX);
       }},
      {"-n,--max-tokens", "N",
       "The longest answer (default: 512; --bench: 128)",
       [](Self self, Value value) {
         self.maxTokens = parse<std::size_t>(value, 1, most);
       }},
      {"-c,--context", "N",
       "The most tokens held (default: up to 4096; --perplexity: 512)",
       [](Self self, Value value) {
         self.engine.context = parse<std::size_t>(value, 1, most);
       }},
      {"--opencl", "", "Load only OpenCL (the default)",
       [](Self self, Value) { self.set("TORNADO_BACKEND", "opencl"); }},
      {"--ptx", "", "Load only CUDA",
       [](Self self, Value) { self.set("TORNADO_BACKEND", "ptx"); }},
      {"--gpu-memory", "SIZE", "The most device memory, such as 4GB",
       [](Self self, Value value) {
         self.engine.memoryLimit = tornado::ByteSize(value).bytes();
       }},
      {"--cuda-graphs", "", "With --ptx, launch kernels as CUDA graphs",
       [](Self self, Value) { self.engine.cudaGraphs = true; }},
      {"--bench", "", "Time a made-up prompt and answer",
       [](Self self, Value) { self.bench = true; }},
      {"--depth", "N", "With --bench, answer after a prompt so long",
       [](Self self, Value value) {
         self.depth = parse<std::size_t>(value, 0, most);
       }},
      {"--perplexity", "FILE", "Measure how well it predicts a text",
       [](Self self, Value value) { self.perplexityFile = value; }},
      {"--profiler", "", "End with the device's time for each kind of task",
       [](Self self, Value) { self.profiler = true; }},
      {"--print-kernel", "", "Print each kernel's source",
       [](Self self, Value) { self.set("TORNADO_PRINT_KERNEL", "1"); }},
      {"--print-bytecodes", "", "Print each bytecode",
       [](Self self, Value) { self.set("TORNADO_PRINT_BYTECODES", "1"); }},
      {"--print-threads", "", "Print each launch's geometry",
       [](Self self, Value) { self.set("TORNADO_THREAD_INFO", "1"); }},
      {"--tokenize", "", "Print the ids of the tokens to be fed, and stop",
       [](Self self, Value) { self.tokenize = true; }},
      {"--logits", "FILE", "Write each step's logits as 32-bit floats",
       [](Self self, Value value) { self.logitsFile = value; }},
      {"--show-command", "", "Print the command with its environment, and stop",
       [](Self self, Value) { self.showCommand = true; }},
      {"--execute-after-show", "", "Print the command, then run it",
       [](Self self, Value) { self.executeAfterShow = true; }}};
  return options;
}

void Options::set(const char *variable, const char *value) {
  for (const auto &[name, earlier] : command.environment)
    if (name == variable && earlier != value)
      fail("choose either --opencl or --ptx");
  command.environment.emplace_back(variable, value);
}

Options::Options(int count, char **words) {
  command.words.emplace_back(words[0]);
  CLI::App parser("Runs a language model from a GGUF file, in plain loops.",
                  "llama-tornado");
  parser.option_defaults()->take_last();
  for (const Option &option : all()) {
    const std::string flag = std::strstr(option.flags, "--");
    const auto take = [this, &option, flag](const std::string &value) {
      try {
        option.apply(*this, value);
      } catch (const std::runtime_error &error) {
        fail(flag, ": ", error.what());
      }
      if (flag == "--show-command" || flag == "--execute-after-show")
        return;
      command.words.push_back(flag);
      if (!option.operand.empty())
        command.words.push_back(value);
    };
    if (option.operand.empty())
      parser.add_flag_callback(
                option.flags, [take] { take(""); }, option.help)
          ->disable_flag_override();
    else
      parser.add_option_function<std::string>(option.flags, take, option.help)
          ->type_name(std::string(option.operand));
  }
  help = !examples::parseCommandLine(parser, count, words);
  // The launcher may have chosen already.
  auto isSet = [&](const char *variable) {
    const char *value = std::getenv(variable);
    return (value && *value) ||
           std::ranges::any_of(command.environment, [&](const auto &setting) {
             return setting.first == variable;
           });
  };
  if (!isSet("TORNADO_BACKEND") && !isSet("TORNADO_DEVICE"))
    set("TORNADO_BACKEND", "opencl");
  if (!help)
    check();
}

void Options::check() const {
  if (model.empty())
    fail("name a model with --model FILE; see --help");
  if (!prompt && !interactive && !bench && !perplexityFile)
    fail("give --prompt TEXT, --interactive, --perplexity FILE or --bench");
  const bool hasText = prompt || systemPrompt || interactive || raw ||
                       tokenize || !logitsFile.empty();
  if (perplexityFile && (hasText || bench || maxTokens || temperature || topP))
    fail("--perplexity gives no answer, so it takes no option about one");
  if (depth && !bench)
    fail("--depth needs --bench");
  if (bench && hasText)
    fail("--bench makes up its own tokens, so it takes no option about text");
  if (raw && (interactive || systemPrompt))
    fail("--raw has no chat format, which --interactive and --system-prompt "
         "need");
  if (tokenize && interactive)
    fail("choose either --tokenize or --interactive");
}

} // namespace llama
