// RUN: %check %s --modes discrete --launches 3 -- \
// RUN:   -isystem /usr/include/eigen3 -isystem %buildtree/opencv/usr/include/opencv4

#include <Eigen/Core>
#include <glm/glm.hpp>
#include <opencv2/core/cvdef.h>
#include <opencv2/core/saturate.hpp>

#include <cstdio>
#include <vector>

int main() {
  constexpr int n = 300;
  std::vector<Eigen::Vector4f> points(n, Eigen::Vector4f(1, -2, 3, 4));
  std::vector<int> levels(n);
  const Eigen::Matrix4f scale = Eigen::Matrix4f::Identity() * 2;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    points[i] = (scale * points[i] * static_cast<float>(i))
                    .cwiseMax(1.F)
                    .cwiseMin(900.F);
  std::printf("%g\n", points[120].sum());
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    points[i].x() = glm::dot(glm::mat3(0.25F) * glm::vec3(points[i].x(), 2, i),
                             glm::vec3(1));
  std::printf("%g\n", points[120].x());
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    levels[i] = cv::saturate_cast<unsigned char>(points[i].x() * 2);
  std::printf("%d %d %d\n", levels[2], levels[3], levels[299]);
}
