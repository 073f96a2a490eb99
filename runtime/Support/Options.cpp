#include "Support/Options.h"

#include "Support/Failure.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

namespace tornado {
namespace {

struct Variable {
  const char *name;
  std::string_view text;

  [[noreturn]] void reject(std::string_view valid) const {
    throw Error(concat(name, " is '", text, "'; use ", valid));
  }

  template <typename T>
  T choose(std::initializer_list<std::pair<std::string_view, T>> choices,
           T unset) const {
    if (text.empty())
      return unset;
    std::string valid;
    for (const auto &[word, meaning] : choices) {
      if (word == text)
        return meaning;
      valid += concat(valid.empty() ? "one of " : ", ", word);
    }
    reject(valid);
  }

  bool flag() const { return choose<bool>({{"0", false}, {"1", true}}, false); }
};

void parseDevice(const Variable &id, Options &options) {
  const char *end = id.text.data() + id.text.size();
  unsigned index = 0;
  const bool hasBackend =
      id.text.starts_with("0:") || id.text.starts_with("1:");
  const auto [stop, status] =
      std::from_chars(hasBackend ? id.text.data() + 2 : end, end, index);
  if (status != std::errc() || stop != end)
    id.reject("backend:device, such as 0:1, where back end 0 is OpenCL and 1 "
              "is PTX ('tornado --devices' lists them)");
  const Backend backend = id.text[0] == '0' ? Backend::OpenCL : Backend::PTX;
  if (options.backend && options.backend != backend)
    id.reject(concat("a device of the ", backendName(*options.backend),
                     " back end, which TORNADO_BACKEND selects"));
  options.backend = backend;
  options.deviceIndex = index;
}

} // namespace

Options
Options::parse(const std::function<const char *(const char *)> &lookup) {
  auto variable = [&](const char *name) {
    const char *text = lookup(name);
    return Variable{name, text ? text : ""};
  };
  Options options;
  options.backend =
      variable("TORNADO_BACKEND")
          .choose<std::optional<Backend>>(
              {{"opencl", Backend::OpenCL}, {"ptx", Backend::PTX}},
              std::nullopt);
  if (const Variable id = variable("TORNADO_DEVICE"); !id.text.empty())
    parseDevice(id, options);
  options.fallback =
      variable("TORNADO_FALLBACK")
          .choose<FallbackPolicy>({{"warn", FallbackPolicy::Warn},
                                   {"silent", FallbackPolicy::Silent},
                                   {"error", FallbackPolicy::Error}},
                                  FallbackPolicy::Warn);
  options.printBytecodes = variable("TORNADO_PRINT_BYTECODES").flag();
  options.printKernel = variable("TORNADO_PRINT_KERNEL").flag();
  options.threadInfo = variable("TORNADO_THREAD_INFO").flag();
  return options;
}

const Options &Options::get() {
  static const Options options = parse(std::getenv);
  return options;
}

const char *backendName(Backend backend) {
  return backend == Backend::OpenCL ? "OpenCL" : "PTX";
}

} // namespace tornado
