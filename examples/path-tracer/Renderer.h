#ifndef TORNADO_EXAMPLES_PATH_TRACER_RENDERER_H
#define TORNADO_EXAMPLES_PATH_TRACER_RENDERER_H

#include "Shapes.h"

#include <vector>

namespace tracer {

class Renderer {
public:
  Renderer(const Shape &scene, int width, int height);

  /// Traces so many more paths through each pixel.
  void addSamples(int count);
  Colour colourAt(std::size_t pixel) const;

  int samples = 0;

private:
  Ray aim(int pixel, Random &random) const;
  Colour trace(Ray ray, Random &random) const;

  const Shape &scene;
  int width, height;
  Vector eye, forward, right, up;
  std::vector<Colour> sums;
};

} // namespace tracer

#endif // TORNADO_EXAMPLES_PATH_TRACER_RENDERER_H
