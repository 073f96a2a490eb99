// Renders a scene that is ordinary object-oriented C++. The one attribute is in
// Renderer.cpp.

#include "Renderer.h"
#include "Scene.h"
#include "common/CommandLine.h"
#include "common/Picture.h"
#include "common/Stopwatch.h"

#include <iostream>

using namespace examples;

static std::uint8_t toSrgb(float linear) {
  const float level = std::clamp(linear, 0.F, 1.F);
  return std::lround(255 * (level < 0.0031308F
                                ? 12.92F * level
                                : 1.055F * std::pow(level, 1 / 2.4F) - 0.055F));
}

static Picture render(int width, int height, int samples) {
  const std::unique_ptr<tracer::Shape> scene = tracer::buildScene();
  tracer::Renderer renderer(*scene, width, height);
  Picture picture(width, height);
  const double milliseconds = millisecondsOf([&] { renderer.render(samples); });
  for (std::size_t pixel = 0; pixel < picture.channels[Red].size(); ++pixel) {
    const tracer::Colour colour = renderer.colourAt(pixel);
    picture.channels[Red][pixel] = toSrgb(colour.x);
    picture.channels[Green][pixel] = toSrgb(colour.y);
    picture.channels[Blue][pixel] = toSrgb(colour.z);
  }
  std::cout << "Rendered in " << std::lround(milliseconds) << " ms.\n";
  return picture;
}

int main(int count, char **words) try {
  int width = 1280, height = 720, samples = 256;
  std::string output = "traced.png";
  CLI::App options(
      "Renders a scene with one loop marked [[tornado::parallel]].",
      "path-tracer");
  options.option_defaults()->always_capture_default();
  options.add_option("--width", width, "In pixels")->check(CLI::Range(1, 8192));
  options.add_option("--height", height, "In pixels")
      ->check(CLI::Range(1, 8192));
  options.add_option("--samples", samples, "Paths through each pixel")
      ->check(CLI::Range(1, 1 << 20));
  options.add_option("output", output, "The PNG to write");
  if (!parseCommandLine(options, count, words))
    return 0;
  writePng(render(width, height, samples), output);
  std::cout << "Wrote " << output << ".\n";
  return 0;
} catch (const std::exception &error) {
  std::cerr << "path-tracer: error: " << error.what() << '\n';
  return 1;
}
