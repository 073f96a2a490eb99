#ifndef TORNADO_EXAMPLES_PATH_TRACER_MATERIALS_H
#define TORNADO_EXAMPLES_PATH_TRACER_MATERIALS_H

#include "Vector.h"

#include <random>

namespace tracer {

using Random = std::minstd_rand;

/// From zero up to one.
float uniform(Random &random);

struct Bounce {
  Vector direction;
  Colour tint;
};

class Material {
public:
  virtual ~Material() = default;
  /// The normal points out of the shape.
  virtual Bounce scatter(Vector incoming, Vector normal,
                         Random &random) const = 0;
};

class Matte final : public Material {
public:
  explicit Matte(Colour colour) : colour(colour) {}
  Bounce scatter(Vector incoming, Vector normal, Random &random) const override;

private:
  Colour colour;
};

class Metal final : public Material {
public:
  Metal(Colour colour, float roughness)
      : colour(colour), roughness(roughness) {}
  Bounce scatter(Vector incoming, Vector normal, Random &random) const override;

private:
  Colour colour;
  float roughness;
};

class Glass final : public Material {
public:
  explicit Glass(float refractiveIndex) : refractiveIndex(refractiveIndex) {}
  Bounce scatter(Vector incoming, Vector normal, Random &random) const override;

private:
  float refractiveIndex;
};

} // namespace tracer

#endif // TORNADO_EXAMPLES_PATH_TRACER_MATERIALS_H
