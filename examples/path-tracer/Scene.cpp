#include "Scene.h"

#include <numbers>
#include <vector>

namespace tracer {

static std::unique_ptr<Material> materialOf(int number, float angle) {
  const Colour colour{0.5F + 0.45F * std::cos(angle),
                      0.5F + 0.45F * std::cos(angle + 2),
                      0.5F + 0.45F * std::cos(angle + 4)};
  if (number % 7 == 0)
    return std::make_unique<Glass>(1.5F);
  if (number % 5 == 0)
    return std::make_unique<Metal>(colour, 0.15F);
  return std::make_unique<Matte>(colour * colour);
}

std::unique_ptr<Shape> buildScene() {
  constexpr float goldenAngle =
      2 * std::numbers::pi_v<float> * (2 - std::numbers::phi_v<float>);
  constexpr float small = 0.25F, planet = 500;
  std::vector<std::unique_ptr<Shape>> balls;
  auto add = [&](float x, float z, float radius,
                 std::unique_ptr<Material> material) {
    const float sag = (x * x + z * z) / (2 * planet);
    balls.push_back(std::make_unique<Sphere>(Vector{x, radius - sag, z}, radius,
                                             std::move(material)));
  };
  add(-1.3F, 0.6F, 1, std::make_unique<Glass>(1.5F));
  add(1.2F, 0.7F, 1, std::make_unique<Metal>(Colour{0.9F, 0.8F, 0.6F}, 0.02F));
  add(0, -1.4F, 1, std::make_unique<Matte>(Colour{0.1F, 0.25F, 0.6F}));
  for (int number = 40; number < 540; ++number) {
    const auto place = static_cast<float>(number);
    const float angle = place * goldenAngle,
                distance = 0.45F * std::sqrt(place);
    add(distance * std::cos(angle), distance * std::sin(angle), small,
        materialOf(number, angle));
  }
  auto ground = std::make_unique<Sphere>(
      Vector{0, -planet, 0}, planet,
      std::make_unique<Matte>(Colour{0.55F, 0.55F, 0.5F}));
  return std::make_unique<Pair>(std::move(ground), buildTree(balls));
}

} // namespace tracer
