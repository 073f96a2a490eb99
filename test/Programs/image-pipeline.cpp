// A class that owns its pixels, with accessors, enums and small structs.
// RUN: %check %s --opt 0 --opt 2 --launches 5

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <vector>

struct Rgb {
  std::uint8_t r, g, b;
};

enum class Border { Clamp, Wrap, Zero };

template <typename T>
class Image {
public:
  Image(int width, int height)
      : width_(width), height_(height),
        pixels_(
            std::make_unique<T[]>(static_cast<std::size_t>(width) * height)) {}
  int width() const { return width_; }
  int height() const { return height_; }
  T &operator()(int x, int y) { return pixels_[y * width_ + x]; }
  const T &operator()(int x, int y) const { return pixels_[y * width_ + x]; }

  T sample(int x, int y, Border border) const {
    switch (border) {
    case Border::Clamp:
      return (*this)(std::clamp(x, 0, width_ - 1),
                     std::clamp(y, 0, height_ - 1));
    case Border::Wrap:
      return (*this)((x + width_) % width_, (y + height_) % height_);
    case Border::Zero:
      break;
    }
    return x < 0 || y < 0 || x >= width_ || y >= height_ ? T{} : (*this)(x, y);
  }

private:
  int width_, height_;
  std::unique_ptr<T[]> pixels_;
};

static Image<std::uint8_t> median(const Image<Rgb> &in, Border border) {
  Image<std::uint8_t> out(in.width(), in.height());
  [[tornado::parallel]] for (int y = 0; y < in.height(); ++y)
      [[tornado::parallel]]
    for (int x = 0; x < in.width(); ++x) {
      std::array<int, 9> window;
      auto next = window.begin();
      for (int dy : {-1, 0, 1})
        for (int dx : {-1, 0, 1}) {
          const auto [r, g, b] = in.sample(x + dx, y + dy, border);
          *next++ = (77 * r + 150 * g + 29 * b) >> 8;
        }
      for (int pass = 0; pass < 5; ++pass)
        std::iter_swap(window.begin() + pass,
                       std::min_element(window.begin() + pass, window.end()));
      out(x, y) = static_cast<std::uint8_t>(window[4]);
    }
  return out;
}

int main() {
  Image<Rgb> picture(37, 23);
  [[tornado::parallel]] for (int y = 0; y < picture.height(); ++y)
      [[tornado::parallel]]
    for (int x = 0; x < picture.width(); ++x)
      picture(x, y) = {std::uint8_t(x * 7), std::uint8_t(x * y),
                       std::uint8_t(y ^ x)};
  for (Border border : {Border::Clamp, Border::Wrap, Border::Zero}) {
    const auto grey = median(picture, border);
    std::array<unsigned, 8> levels{};
    int left = grey.width(), right = -1;
    [[tornado::parallel]] for (int y = 0; y < grey.height(); ++y)
        [[tornado::parallel]]
      for (int x = 0; x < grey.width(); ++x) {
        ++levels[grey(x, y) / 32];
        if (grey(x, y) > 128) {
          left = std::min(left, x);
          right = std::max(right, x);
        }
      }
    for (unsigned count : levels)
      std::printf("%u ", count);
    std::printf("%d %d\n", left, right);
  }
}
