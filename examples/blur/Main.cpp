// Blurs a picture on a device and on one core, and compares the two.

#include "Blur.h"
#include "common/CommandLine.h"
#include "common/Stopwatch.h"
#include "tornado/Tornado.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>

using namespace examples;

static constexpr const char *purpose =
    R"(Blurs a picture with loops marked [[tornado::parallel]], and again with the same
loops unmarked. Prints both times, and checks that the results agree.)";

static constexpr const char *notes =
    R"(The input may have up to 512 MiB, 134217728 pixels in all, and 1000000 to a side.
The output is upright, in 8-bit sRGB, and with its transparency blurred too.
The graph 'blur' has the tasks 'red', 'green' and 'blue', and 'alpha' if the
picture has transparency.

To choose a device: tornado --device 0:0 blur ('tornado --devices' lists them).
To place a task:    tornado -Dblur.green.device=0:1 blur --task-graph)";

static constexpr int radius = 7;

/// Sharp-edged shapes, on which a blur is easy to see.
static Picture drawPicture() {
  constexpr int width = 1280, height = 960, square = 80, ring = 40, full = 255;
  Picture picture(width, height);
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) {
      const int dx = x - width / 2, dy = y - height / 2, at = y * width + x;
      const bool onSquare = (x / square + y / square) % 2 == 0;
      const bool onRing = (dx * dx + dy * dy) / (ring * height) % 2 == 0;
      picture.channels[Red][at] = onRing ? full : x * full / width / 2;
      picture.channels[Green][at] = onSquare ? 200 : 40;
      picture.channels[Blue][at] = y * full / height;
    }
  return picture;
}

/// A loop can fall back to the host even though there is a device.
static std::string describeWhereLoopsRan(const tornado::KernelTimer &kernels) {
  if (kernels.elapsed.count() == 0)
    return "none; the loops ran on the host";
  const tornado::Device device = tornado::defaultDevice();
  const bool isPtx = device.backend() == tornado::Backend::PTX;
  return device.name() + " (" + (isPtx ? "PTX " : "OpenCL ") + device.id() +
         ")";
}

/// A device may fuse a multiply and an add, and so round to the next level.
static bool agree(const Picture &first, const Picture &second) {
  return std::ranges::equal(
      first.channels, second.channels,
      [](const Channel &one, const Channel &other) {
        return std::ranges::equal(
            one, other, [](int a, int b) { return std::abs(a - b) <= 1; });
      });
}

static Picture blurAndCompare(const Picture &picture, bool asGraph) {
  const Filter filter = gaussian(radius);
  Picture result = picture, expected = picture;
  std::optional<tornado::ExecutionPlan> plan;
  if (asGraph)
    plan.emplace(blurGraph(result, picture, filter));
  const auto inParallel = [&] {
    if (plan)
      plan->execute();
    else
      blurInParallel(result, picture, filter);
  };

  const double first = millisecondsOf(inParallel);
  const tornado::KernelTimer kernels;
  const double parallel = millisecondsOf(inParallel);
  const double sequential =
      millisecondsOf([&] { blurSequentially(expected, picture, filter); });

  std::cout << std::fixed << std::setprecision(1)
            << "Picture:     " << picture.width << " x " << picture.height
            << '\n';
  if (!plan)
    std::cout << "Device:      " << describeWhereLoopsRan(kernels) << '\n';
  if (plan || kernels.elapsed.count() != 0)
    std::cout << "First call:  " << first
              << " ms, with the driver's start and the kernel's build\n";
  std::cout << "Parallel:    " << parallel << " ms\n"
            << "Sequential:  " << sequential << " ms\n"
            << "Speed-up:    " << sequential / parallel << "x\n";
  if (!agree(result, expected))
    throw std::runtime_error("the parallel and sequential pictures differ");
  return result;
}

int main(int count, char **words) try {
  std::string input, output = "blurred.png";
  bool asGraph = false;
  CLI::App options(purpose, "blur");
  options.footer(notes);
  const CLI::Option &given = *options.add_option(
      "input", input, "A PNG or JPEG (default: a picture that it draws)");
  options.add_option("output", output, "The PNG to write")
      ->capture_default_str();
  options.add_flag("--task-graph", asGraph, "Run the loops as a task graph");
  if (!parseCommandLine(options, count, words))
    return 0;

  if (std::error_code missing;
      given && std::filesystem::equivalent(input, output, missing))
    throw std::invalid_argument("'" + output +
                                "' is the input; name another output");
  const Picture picture = given ? readPicture(input) : drawPicture();
  writePng(blurAndCompare(picture, asGraph), output);
  std::cout << "The two pictures agree. Wrote " << output << ".\n";
  return 0;
} catch (const std::exception &error) {
  std::cerr << "blur: error: " << error.what() << '\n';
  return 1;
}
