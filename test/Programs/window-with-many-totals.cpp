// A window of doubles with eight totals runs on an NVIDIA GPU, where a kernel may declare at most 48 KiB of shared memory.
// RUN: %check %s
#include <cstdio>
#include <vector>

int main(int argc, char **) {
  const int width = 130, height = 40, reach = 2 + 2 * argc,
            pitch = width + reach;
  std::vector<double> image(pitch * (height + reach)), blurred(width * height);
  for (std::size_t k = 0; k < image.size(); ++k)
    image[k] = k % 17;

  double m = 0, mx = 0, my = 0, mxx = 0, mxy = 0, myy = 0, mxxy = 0, power = 0;
  [[tornado::parallel]]
  for (int y = 0; y < height; ++y) [[tornado::parallel]]
    for (int x = 0; x < width; ++x) {
      double sum = 0;
      for (int u = 0; u <= reach; ++u)
        for (int v = 0; v <= reach; ++v)
          sum += image[(y + u) * pitch + x + v];
      blurred[y * width + x] = sum;
      m += sum;
      mx += sum * x;
      my += sum * y;
      mxx += sum * x * x;
      mxy += sum * x * y;
      myy += sum * y * y;
      mxxy += sum * x * x * y;
      power += sum * sum;
    }
  std::printf("%.0f %.0f %.0f %.0f %.0f %.0f %.0f %.0f %.0f\n", m, mx, my, mxx,
              mxy, myy, mxxy, power, blurred.back());
}
