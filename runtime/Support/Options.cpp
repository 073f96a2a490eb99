#include "Support/Options.h"

#include "Support/Failure.h"

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <utility>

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
      if (word == lowerCase(text))
        return meaning;
      valid += concat(valid.empty() ? "one of " : ", ", word);
    }
    reject(valid);
  }

  /// Whatever the locale.
  template <typename T>
  T number(std::string_view valid) const {
    T value{};
    const char *begin = std::to_address(text.begin()),
               *end = begin + text.size();
    const auto [stop, status] = std::from_chars(begin, end, value);
    if (status != std::errc() || stop != end || !(value >= 0))
      reject(valid);
    return value;
  }

  bool flag() const { return choose<bool>({{"0", false}, {"1", true}}, false); }
};

constexpr const char *idForm = "backend:device, such as 0:1, where back end 0 "
                               "is OpenCL and 1 is PTX ('tornado --devices' "
                               "lists them)";

void checkBackend(const Variable &variable, DeviceId id,
                  const Options &options) {
  if (options.backend && options.backend != id.backend)
    variable.reject(concat("a device of the ", backendName(*options.backend),
                           " back end, which TORNADO_BACKEND selects"));
}

/// It is absolute, since the program may change its working folder.
std::string findCacheFolder(std::string_view given, std::string_view caches,
                            std::string_view home) {
  std::error_code error;
  if (!given.empty())
    return lowerCase(given) == "off" ? ""
                                     : std::filesystem::absolute(given, error);
  if (caches.starts_with('/'))
    return concat(caches, "/tornado");
  return home.starts_with('/') ? concat(home, "/.cache/tornado") : "";
}

/// A name may hold commas and equals signs, so an entry ends at a valid id.
void parsePlacements(const Variable &list, Options &options) {
  std::string_view rest = list.text;
  for (std::size_t end = 0; !rest.empty();) {
    end = std::min(rest.find(',', end + 1), rest.size());
    const std::string_view entry = rest.substr(0, end);
    const std::size_t equals = entry.rfind('=');
    const std::optional<DeviceId> id =
        equals && equals < end ? parseDeviceId(entry.substr(equals + 1))
                               : std::nullopt;
    if (!id && end == rest.size())
      list.reject(concat("graph=ID or graph.task=ID, with commas between "
                         "several; an ID is ",
                         idForm));
    if (!id)
      continue;
    checkBackend(list, *id, options);
    options.placements.emplace_back(entry.substr(0, equals), *id);
    rest.remove_prefix(std::min(std::exchange(end, 0) + 1, rest.size()));
  }
}

} // namespace

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char &letter : lower)
    letter = std::tolower(letter, std::locale::classic());
  return lower;
}

std::optional<DeviceId> parseDeviceId(std::string_view text) {
  if (!text.starts_with("0:") && !text.starts_with("1:"))
    return std::nullopt;
  DeviceId id{text[0] == '0' ? Backend::OpenCL : Backend::PTX, 0};
  const char *end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data() + 2, end, id.index);
  return status == std::errc() && stop == end ? std::optional(id)
                                              : std::nullopt;
}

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
  if (const Variable id = variable("TORNADO_DEVICE"); !id.text.empty()) {
    if (!(options.device = parseDeviceId(id.text)))
      id.reject(idForm);
    checkBackend(id, *options.device, options);
  }
  parsePlacements(variable("TORNADO_PLACEMENT"), options);
  options.cacheFolder =
      findCacheFolder(variable("TORNADO_CACHE").text,
                      variable("XDG_CACHE_HOME").text, variable("HOME").text);
  options.namesCache = !variable("TORNADO_CACHE").text.empty();
  options.concurrentDevices = variable("TORNADO_CONCURRENT_DEVICES").flag();
  options.profileFile = variable("TORNADO_PROFILE_FILE").text;
  options.traceFile = variable("TORNADO_TRACE_FILE").text;
  if (!options.traceFile.empty() && options.traceFile == options.profileFile)
    variable("TORNADO_TRACE_FILE").reject("another file than the profile's");
  options.profiler = variable("TORNADO_PROFILER")
                         .choose<std::optional<ProfilerMode>>(
                             {{"console", ProfilerMode::Console},
                              {"silent", ProfilerMode::Silent}},
                             options.profileFile.empty()
                                 ? std::nullopt
                                 : std::optional(ProfilerMode::Silent));
  options.fallback =
      variable("TORNADO_FALLBACK")
          .choose<FallbackPolicy>({{"warn", FallbackPolicy::Warn},
                                   {"silent", FallbackPolicy::Silent},
                                   {"error", FallbackPolicy::Error}},
                                  FallbackPolicy::Warn);
  options.offload =
      variable("TORNADO_OFFLOAD")
          .choose<std::optional<Offload>>({{"auto", Offload::Auto},
                                           {"always", Offload::Always},
                                           {"never", Offload::Never}},
                                          std::nullopt);
  // No loop is meant to reach a device, so none has failed to.
  if (options.offload == Offload::Never)
    options.fallback = FallbackPolicy::Silent;
  options.printBytecodes = variable("TORNADO_PRINT_BYTECODES").flag();
  options.printKernel = variable("TORNADO_PRINT_KERNEL").flag();
  options.threadInfo = variable("TORNADO_THREAD_INFO").flag();
  options.summary = variable("TORNADO_SUMMARY").flag();
  options.tune = variable("TORNADO_TUNE").flag();
  if (const Variable forced = variable("TORNADO_VARIANT"); !forced.text.empty())
    options.variant = forced.number<unsigned>("a whole number, from 0");
  options.verify = variable("TORNADO_VERIFY").flag();
  if (const Variable bound = variable("TORNADO_TOLERANCE"); !bound.text.empty())
    options.tolerance = bound.number<double>(
        "a relative difference of 0 or more, such as 0.001 or 1e-3");
  // mpirun's own numbering holds even when Slurm started it.
  for (const char *name : {"SLURM_LOCALID", "MV2_COMM_WORLD_LOCAL_RANK",
                           "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK"})
    if (const Variable rank = variable(name); !rank.text.empty())
      options.localRank = rank.number<unsigned>("a rank, from 0");
  return options;
}

const Options &Options::get() {
  // Never destroyed, since exit handlers read it.
  static const Options &options = *new Options(parse(std::getenv));
  return options;
}

const char *backendName(Backend backend) {
  return backend == Backend::OpenCL ? "OpenCL" : "PTX";
}

} // namespace tornado
