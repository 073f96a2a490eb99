#ifndef TORNADO_EXAMPLES_PATH_TRACER_SHAPES_H
#define TORNADO_EXAMPLES_PATH_TRACER_SHAPES_H

#include "Materials.h"

#include <limits>
#include <memory>
#include <span>

namespace tracer {

struct Hit {
  float distance = std::numeric_limits<float>::infinity();
  Vector normal;
  /// Null until something is hit.
  const Material *material = nullptr;
};

struct Box {
  Vector low, high;

  bool isCrossed(const Ray &ray, float within) const;
};

class Shape {
public:
  explicit Shape(Box bounds) : bounds(bounds) {}
  virtual ~Shape() = default;
  /// Replaces the hit if the ray meets this shape sooner.
  virtual void intersect(const Ray &ray, Hit &nearest) const = 0;

  const Box bounds;
};

class Sphere final : public Shape {
public:
  Sphere(Vector centre, float radius, std::unique_ptr<Material> material);
  void intersect(const Ray &ray, Hit &nearest) const override;

private:
  Vector centre;
  float radius;
  std::unique_ptr<Material> material;
};

/// A node in a tree of bounding boxes.
class Pair final : public Shape {
public:
  Pair(std::unique_ptr<Shape> first, std::unique_ptr<Shape> second);
  void intersect(const Ray &ray, Hit &nearest) const override;

private:
  std::unique_ptr<Shape> first, second;
};

/// Takes the shapes, of which there must be at least one.
std::unique_ptr<Shape> buildTree(std::span<std::unique_ptr<Shape>> shapes);

} // namespace tracer

#endif // TORNADO_EXAMPLES_PATH_TRACER_SHAPES_H
