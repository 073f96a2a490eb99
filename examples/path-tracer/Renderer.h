#ifndef TORNADO_EXAMPLES_PATH_TRACER_RENDERER_H
#define TORNADO_EXAMPLES_PATH_TRACER_RENDERER_H

#include "Shapes.h"

#include <vector>

namespace tracer {

class Renderer {
public:
  Renderer(const Shape &scene, int width, int height);

  /// Traces so many paths through each pixel, and shows its progress on stderr.
  void render(int total);
  Colour colourAt(std::size_t pixel) const;

private:
  void addSamples(int count);
  Ray aim(int pixel, Random &random) const;
  Colour trace(Ray ray, Random &random) const;

  const Shape &scene;
  int width, height, samples = 0;
  Vector eye, forward, right, up;
  std::vector<Colour> sums;
};

} // namespace tracer

#endif // TORNADO_EXAMPLES_PATH_TRACER_RENDERER_H
