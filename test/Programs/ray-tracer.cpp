// Small vector classes, std::optional, and a random generator in each iteration.
// RUN: %check %s --opt 0 --opt 2 -- --strict-fp

#include <cmath>
#include <cstdio>
#include <optional>
#include <random>
#include <span>
#include <tuple>
#include <variant>
#include <vector>

struct Vec3 {
  float x = 0, y = 0, z = 0;
  Vec3 operator+(Vec3 o) const { return {x + o.x, y + o.y, z + o.z}; }
  Vec3 operator-(Vec3 o) const { return {x - o.x, y - o.y, z - o.z}; }
  Vec3 operator*(float s) const { return {x * s, y * s, z * s}; }
  Vec3 &operator+=(const Vec3 &o) { return *this = *this + o; }
  float dot(Vec3 o) const { return x * o.x + y * o.y + z * o.z; }
};

struct Sphere {
  Vec3 centre;
  float radius;
};
struct Floor {
  float height;
};
using Shape = std::variant<Sphere, Floor>;

struct Hit {
  float distance;
  const Shape *shape;
};

static std::optional<float> intersect(const Shape &shape, Vec3 direction) {
  if (const auto *floor = std::get_if<Floor>(&shape))
    return direction.y < 0 ? std::optional(floor->height / direction.y)
                           : std::nullopt;
  const auto &[centre, radius] = std::get<Sphere>(shape);
  const float b = centre.dot(direction);
  const float square = b * b - centre.dot(centre) + radius * radius;
  if (square < 0)
    return {};
  return b - std::sqrt(square);
}

static std::optional<Hit> trace(std::span<const Shape> scene, Vec3 direction) {
  std::optional<Hit> nearest;
  for (const Shape &shape : scene)
    if (auto t = intersect(shape, direction);
        t && (!nearest || *t < nearest->distance))
      nearest = Hit{*t, &shape};
  return nearest;
}

int main() {
  const std::vector<Shape> scene{Sphere{{0, 0, 5}, 1}, Floor{-1},
                                 Sphere{{2, 1, 6}, 1.5F}};
  constexpr int size = 24;
  std::vector<Vec3> frame(size * size);
  Vec3 total;
  [[tornado::parallel]] for (Vec3 &pixel : frame) {
    const auto index = static_cast<int>(&pixel - frame.data());
    const auto [row, column] = std::tuple(index / size, index % size);
    std::minstd_rand random(index + 1);
    for (int sample = 0; sample < 3; ++sample) {
      const float jitter = static_cast<float>(random() % 16) / 16;
      Vec3 direction{float(column - size / 2) + jitter, float(row - size / 2),
                     size};
      direction = direction * (1 / std::sqrt(direction.dot(direction)));
      if (const auto hit = trace(scene, direction))
        pixel += Vec3{1, float(hit->shape->index()),
                      std::floor(std::fmin(hit->distance, 9.0F))};
    }
    total += pixel;
  }
  std::printf("%g %g %g %g\n", total.x, total.y, total.z, frame[300].z);
}
