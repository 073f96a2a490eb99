#include "Materials.h"

#include <algorithm>

namespace tracer {

float uniform(Random &random) {
  return std::uniform_real_distribution<float>()(random);
}

static Vector anyDirection(Random &random) {
  std::normal_distribution<float> normal;
  return unit({normal(random), normal(random), normal(random)});
}

static Vector reflect(Vector incoming, Vector normal) {
  return incoming - normal * (2 * dot(incoming, normal));
}

Bounce Matte::scatter(Vector, Vector normal, Random &random) const {
  return {unit(normal + anyDirection(random) * 0.999F), colour};
}

Bounce Metal::scatter(Vector incoming, Vector normal, Random &random) const {
  return {unit(reflect(incoming, normal) + anyDirection(random) * roughness),
          colour};
}

/// The share that is reflected follows Schlick's approximation.
Bounce Glass::scatter(Vector incoming, Vector normal, Random &random) const {
  const bool enters = dot(incoming, normal) < 0;
  const Vector facing = enters ? normal : normal * -1;
  const float ratio = enters ? 1 / refractiveIndex : refractiveIndex;
  const float cosine = std::min(-dot(incoming, facing), 1.F);
  const float onward = 1 - ratio * ratio * (1 - cosine * cosine);
  const float root = (1 - ratio) / (1 + ratio), headOn = root * root,
              slant = 1 - cosine;
  const Colour clear{1, 1, 1};
  if (onward < 0 || uniform(random) < headOn + (1 - headOn) * slant * slant *
                                                   slant * slant * slant)
    return {reflect(incoming, facing), clear};
  return {
      unit(incoming * ratio + facing * (ratio * cosine - std::sqrt(onward))),
      clear};
}

} // namespace tracer
