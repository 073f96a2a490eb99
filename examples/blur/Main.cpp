// Blurs a picture on a device and on one core, and compares the two.

#include "Blur.h"
#include "common/Stopwatch.h"
#include "tornado/Tornado.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>

using namespace examples;

static constexpr const char *usage =
    R"(usage: blur [--task-graph] [input [output]]

Blurs a picture with loops marked [[tornado::parallel]], and again with the same
loops unmarked. Prints both times, and checks that the results agree.

  input          A PNG or JPEG (default: a picture that the program draws) of up
                 to 512 MiB, 134217728 pixels in all, and 1000000 to a side.
  output         The PNG to write (default: blurred.png): upright, in 8-bit
                 sRGB, and with its transparency blurred too.
  --task-graph   Run graph 'blur', with the tasks 'red', 'green' and 'blue', and
                 'alpha' if the picture has transparency.
  --help

To choose a device: tornado --device 0:0 blur ('tornado --devices' lists them).
To place a task:    tornado -Dblur.green.device=0:1 blur --task-graph
)";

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
  std::vector<std::string> arguments(words + 1, words + count);
  const bool asGraph = std::erase(arguments, "--task-graph") != 0;
  for (const std::string &argument : arguments) {
    if (argument == "--help" || argument == "-h") {
      std::cout << usage;
      return 0;
    }
    if (argument.starts_with('-'))
      throw std::invalid_argument("unknown option '" + argument +
                                  "'; use --task-graph or --help");
  }
  if (arguments.size() > 2)
    throw std::invalid_argument("too many arguments; see 'blur --help'");

  const std::string output =
      arguments.size() == 2 ? arguments[1] : "blurred.png";
  if (std::error_code missing;
      !arguments.empty() &&
      std::filesystem::equivalent(arguments[0], output, missing))
    throw std::invalid_argument("'" + output +
                                "' is the input; name another output");
  const Picture picture =
      arguments.empty() ? drawPicture() : readPicture(arguments[0]);
  writePng(blurAndCompare(picture, asGraph), output);
  std::cout << "The two pictures agree. Wrote " << output << ".\n";
  return 0;
} catch (const std::exception &error) {
  std::cerr << "blur: error: " << error.what() << '\n';
  return 1;
}
