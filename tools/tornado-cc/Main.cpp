// Runs Clang with the plugin loaded and the runtime on the link line. It links
// no LLVM itself, so that it starts at once.

#include "Arguments.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

using namespace tornado;

static constexpr const char *usage = R"(usage: tornado-cc [options] file...

A C and C++ compiler that runs loops marked [[tornado::parallel]] on a device.
It takes every Clang option (see 'clang-22 --help'), and these:

  --opencl, --ptx      Embed only the named back ends (default: both).
  --cuda-arch=sm_NN    Use a newer GPU's instructions (default: sm_60).
  --emit=STAGE         Write extracted, mlir, opencl, ptx or stub as text, to
                       stdout or -o.
                       'extracted' is the MLIR before any pass, for tornado-opt.
  -Rpass=tornado       Explain how each loop runs and what is copied.
  --strict-fp          Fuse no floating-point operations.
  --host-only          Check the loops, and build them as plain code.
  --openmp-loops       Offload OpenMP's loops too.
  --openacc-loops      Offload OpenACC's loops too.
  --stdpar             Offload the standard algorithms under par and par_unseq.
  --whole-program      Let loops call functions in other files. Give it to every
                       compile and to the link.
  --show-command       Print the Clang command and stop.
  --help, --version
)";

/// The one that Clang would run.
static std::string linkerOf(const Words &words) {
  std::string flavour = "ld", path;
  for (const std::string &word : words)
    if (word.starts_with("--ld-path="))
      path = word.substr(word.find('=') + 1);
    else if (word.starts_with("-fuse-ld="))
      flavour = (word.find('/') == std::string::npos ? "ld." : "") +
                word.substr(word.find('=') + 1);
  return path.empty() ? flavour : path;
}

static Command commandFor(const Arguments &arguments) {
  const auto prefix =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const std::string libraries = prefix / "lib";
  Words words{TORNADO_CLANG,
              "--driver-mode=g++",
              "--start-no-unused-arguments",
              "-fplugin=" + libraries + "/" TORNADO_PLUGIN,
              "-fno-discard-value-names",
              "-idirafter",
              prefix / "include"};
  for (const std::string &flag : arguments.forPlugin)
    words.push_back("-fplugin-arg-tornado-" + flag);
  auto has = [&](const char *flag) {
    return std::ranges::count(arguments.forPlugin, flag) != 0;
  };
  if (has("strict-fp"))
    words.emplace_back("-ffp-contract=off");
  if (has("openmp-loops"))
    words.insert(words.end(),
                 {"-fopenmp", "-isystem", prefix / "include/tornado/openmp"});
  if (has("openacc-loops"))
    words.insert(words.end(), {"-D_OPENACC=201811", "-isystem",
                               prefix / "include/tornado/openacc"});
  if (has("stdpar"))
    words.insert(words.end(), {"-isystem", prefix / "include/tornado/stdpar",
                               "-Wno-error=user-defined-warnings"});
  // A loop that stays on the host must not stop a build that uses -Werror.
  if (has("openmp-loops") || has("openacc-loops") || has("stdpar"))
    words.emplace_back("-Wno-error=backend-plugin");
  words.emplace_back("--end-no-unused-arguments");
  words.insert(words.end(), arguments.forClang.begin(),
               arguments.forClang.end());
  if (arguments.mayLink &&
      std::ranges::count(arguments.forClang, "-static") == 0)
    words.insert(words.end(), {"--start-no-unused-arguments", "-L" + libraries,
                               "-Xlinker", "-rpath", "-Xlinker", libraries,
                               "-Wl,--push-state,--as-needed", "-ltornado",
                               "-Wl,--pop-state", "--end-no-unused-arguments"});
  if (has("whole-program"))
    words.insert(words.end(),
                 {"--start-no-unused-arguments",
                  "--ld-path=" + libraries + "/tornado-link", "-Xlinker",
                  "--tornado-linker=" + linkerOf(arguments.forClang),
                  "--end-no-unused-arguments"});
  return {{}, words};
}

int main(int count, char **words) try {
  const Arguments arguments(Words(words + 1, words + count));
  if (arguments.version && !arguments.help && !arguments.showCommand) {
    // Build systems take the first number here for Clang's.
    const bool hasRun = commandFor(arguments).run();
    std::cout << "tornado-cc " TORNADO_VERSION "\n";
    return !hasRun;
  }
  if (arguments.help)
    std::cout << usage;
  else if (arguments.showCommand)
    std::cout << commandFor(arguments).text() << '\n';
  else
    commandFor(arguments).execute();
  return 0;
} catch (const std::exception &error) {
  std::cerr << "tornado-cc: error: " << error.what() << '\n';
  return 1;
}
