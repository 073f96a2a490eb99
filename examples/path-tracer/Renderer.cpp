#include "Renderer.h"

#include <algorithm>
#include <cstdio>

namespace tracer {

static constexpr int maxBounces = 12, mostPerStep = 64;

Renderer::Renderer(const Shape &scene, int width, int height)
    : scene(scene), width(width), height(height), eye{2, 4, 12},
      forward(unit(Vector{0, 0.3F, 0} - eye)),
      right(unit(cross(forward, {0, 1, 0}))), up(cross(right, forward)),
      sums(static_cast<std::size_t>(width) * height) {}

Ray Renderer::aim(int pixel, Random &random) const {
  const int column = pixel % width - width / 2,
            row = height / 2 - pixel / width;
  const float step = 0.5F / static_cast<float>(height);
  const float x = (static_cast<float>(column) + uniform(random)) * step;
  const float y = (static_cast<float>(row) + uniform(random)) * step;
  return {eye, unit(forward + right * x + up * y)};
}

Colour Renderer::trace(Ray ray, Random &random) const {
  Colour tint{1, 1, 1};
  for (int bounces = 0; bounces < maxBounces; ++bounces) {
    Hit hit;
    scene.intersect(ray, hit);
    if (!hit.material)
      return tint *
             (Colour{0.8F, 0.88F, 1} - Colour{0.3F, 0.2F, 0} * ray.direction.y);
    const Bounce bounce =
        hit.material->scatter(ray.direction, hit.normal, random);
    ray = {ray.origin + ray.direction * hit.distance, bounce.direction};
    tint = tint * bounce.tint;
  }
  return {};
}

/// Neighbouring seeds would give this engine similar numbers.
static std::uint32_t seedFor(std::uint64_t pixel, std::uint64_t sample) {
  const std::uint64_t mixed = (pixel << 24 | sample) * 0x9e3779b97f4a7c15;
  return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32;
}

void Renderer::addSamples(int count) {
  [[tornado::parallel]]
  for (int pixel = 0; pixel < width * height; ++pixel) {
    Random random(seedFor(pixel, samples));
    Colour sum = sums[pixel];
    for (int sample = 0; sample < count; ++sample)
      sum = sum + trace(aim(pixel, random), random);
    sums[pixel] = sum;
  }
  samples += count;
}

/// The first steps are short, since a device then has to find its way through
/// the scene.
void Renderer::render(int total) {
  while (samples < total) {
    addSamples(std::min(std::clamp(samples, 1, mostPerStep), total - samples));
    std::fprintf(stderr, "\r%d of %d samples", samples, total);
  }
  std::fputs("\n", stderr);
}

Colour Renderer::colourAt(std::size_t pixel) const {
  return sums[pixel] * (1 / static_cast<float>(samples));
}

} // namespace tracer
