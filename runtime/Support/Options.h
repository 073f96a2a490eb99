#ifndef TORNADO_RUNTIME_SUPPORT_OPTIONS_H
#define TORNADO_RUNTIME_SUPPORT_OPTIONS_H

#include "tornado/Tornado.h"

#include <functional>
#include <optional>

namespace tornado {

enum class FallbackPolicy : std::uint8_t { Warn, Silent, Error };

/// The TORNADO_* environment variables.
struct Options {
  std::optional<Backend> backend;
  std::optional<unsigned> deviceIndex;
  FallbackPolicy fallback = FallbackPolicy::Warn;
  bool printBytecodes = false;
  bool printKernel = false;
  bool threadInfo = false;

  /// Throws Error on a value that is not valid.
  static Options parse(const std::function<const char *(const char *)> &lookup);

  /// The process's options, read once.
  static const Options &get();
};

const char *backendName(Backend backend);

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_OPTIONS_H
