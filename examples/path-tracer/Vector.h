#ifndef TORNADO_EXAMPLES_PATH_TRACER_VECTOR_H
#define TORNADO_EXAMPLES_PATH_TRACER_VECTOR_H

#include <cmath>

namespace tracer {

struct Vector {
  float x = 0, y = 0, z = 0;

  Vector operator+(Vector other) const {
    return {x + other.x, y + other.y, z + other.z};
  }
  Vector operator-(Vector other) const {
    return {x - other.x, y - other.y, z - other.z};
  }
  Vector operator*(Vector other) const {
    return {x * other.x, y * other.y, z * other.z};
  }
  Vector operator*(float factor) const {
    return {x * factor, y * factor, z * factor};
  }
};

/// Linear red, green and blue.
using Colour = Vector;

inline float dot(Vector a, Vector b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline Vector unit(Vector a) { return a * (1 / std::sqrt(dot(a, a))); }

struct Ray {
  Vector origin;
  /// Of length one.
  Vector direction;
};

} // namespace tracer

#endif // TORNADO_EXAMPLES_PATH_TRACER_VECTOR_H
