#include "Shapes.h"

#include <algorithm>

namespace tracer {

/// Nearer than this, a ray would hit the surface that it starts from.
static constexpr float leastDistance = 2e-3F;

static Vector lower(Vector a, Vector b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}

static Vector upper(Vector a, Vector b) {
  return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}

bool Box::isCrossed(const Ray &ray, float within) const {
  const Vector scale{1 / ray.direction.x, 1 / ray.direction.y,
                     1 / ray.direction.z};
  const Vector a = (low - ray.origin) * scale, b = (high - ray.origin) * scale;
  const Vector enter = lower(a, b), leave = upper(a, b);
  return std::max(std::max(enter.x, enter.y), std::max(enter.z, 0.F)) <=
         std::min(std::min(leave.x, leave.y), std::min(leave.z, within));
}

Sphere::Sphere(Vector centre, float radius, std::unique_ptr<Material> material)
    : Shape({centre - Vector{radius, radius, radius},
             centre + Vector{radius, radius, radius}}),
      centre(centre), radius(radius), material(std::move(material)) {}

void Sphere::intersect(const Ray &ray, Hit &nearest) const {
  const Vector toCentre = centre - ray.origin;
  const float along = dot(toCentre, ray.direction);
  const Vector across = toCentre - ray.direction * along;
  const float square = radius * radius - dot(across, across);
  if (square < 0)
    return;
  const float half = std::sqrt(square);
  const float distance =
      along - half > leastDistance ? along - half : along + half;
  if (distance > leastDistance && distance < nearest.distance)
    nearest = {distance, (ray.direction * distance - toCentre) * (1 / radius),
               material.get()};
}

Pair::Pair(std::unique_ptr<Shape> first, std::unique_ptr<Shape> second)
    : Shape({lower(first->bounds.low, second->bounds.low),
             upper(first->bounds.high, second->bounds.high)}),
      first(std::move(first)), second(std::move(second)) {}

void Pair::intersect(const Ray &ray, Hit &nearest) const {
  if (!bounds.isCrossed(ray, nearest.distance))
    return;
  first->intersect(ray, nearest);
  second->intersect(ray, nearest);
}

std::unique_ptr<Shape> buildTree(std::span<std::unique_ptr<Shape>> shapes) {
  if (shapes.size() == 1)
    return std::move(shapes[0]);
  Box all = shapes[0]->bounds;
  for (const auto &shape : shapes)
    all = {lower(all.low, shape->bounds.low),
           upper(all.high, shape->bounds.high)};
  const bool isWide = all.high.x - all.low.x > all.high.z - all.low.z;
  std::ranges::sort(shapes, {}, [&](const auto &shape) {
    return isWide ? shape->bounds.low.x : shape->bounds.low.z;
  });
  const std::size_t half = shapes.size() / 2;
  auto first = buildTree(shapes.first(half));
  return std::make_unique<Pair>(std::move(first),
                                buildTree(shapes.subspan(half)));
}

} // namespace tracer
