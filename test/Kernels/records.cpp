// RUN: %simulate records,staged_records
// RUN: %check %s --modes discrete

#include "Inputs/Data.h"

struct Grain {
  float x, y, dx, dy, age;
  /// No loop touches these two.
  int tag;
  float mass;
};

[[gnu::noinline]] static void advance(int n, int skip) {
  float *words = numbers<float>(7 * n + skip, -99, 99);
  Grain *grains = reinterpret_cast<Grain *>(words + skip);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    grains[i].dy -= 2;
    grains[i].x += grains[i].dx;
    grains[i].y += grains[i].dy;
    grains[i].age = 0;
  }
  print("grains", words, 7 * n + skip);
}

[[gnu::noinline]] static void sharpen(int n) {
  const unsigned char *in = numbers<unsigned char>(3 * n, 0, 255);
  unsigned char *out = numbers<unsigned char>(3 * n, 0, 9);
  int brightest = 0;
  [[tornado::parallel]] for (int i = 1; i < n - 1; ++i) {
    for (int c = 0; c < 3; ++c)
      out[3 * i + c] =
          3 * in[3 * i + c] - in[3 * i + c - 3] - in[3 * i + c + 3];
    brightest = larger<int>(brightest, in[3 * i + 1]);
  }
  print("sharp", out, 3 * n);
  printf("%d\n", brightest);
}

[[gnu::noinline]] static void splitChannels(int rows, int n) {
  const short *both = numbers<short>(2 * rows * n, -999, 999);
  double *mid = numbers<double>(rows * n, 0, 9);
  short *side = numbers<short>(rows * n, 0, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r)
    for (int i = 0; i < n; ++i) {
      const int at = r * n + i;
      mid[at] = both[2 * at] + both[2 * at + 1];
      side[at] = both[2 * at] - both[2 * at + 1];
    }
  print("mid", mid, rows * n);
  print("side", side, rows * n);
}

/// Every byte of each record is read or written, and one array is only written.
[[gnu::noinline]] static void spin(int n) {
  int *points = numbers<int>(3 * n, -99, 99);
  short *marks = numbers<short>(10 * n, 0, 9);
  const int *turns = numbers<int>(2 * n, -9, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const int x = points[3 * i], y = points[3 * i + 1];
    points[3 * i] = y * turns[2 * i];
    points[3 * i + 1] = points[3 * i + 2] - x;
    short *own = marks + 10 * i;
    own[0] = own[9] = x, own[1] = own[8] = y, own[2] = own[7] = i;
    own[3] = own[6] = x + y, own[4] = own[5] = x - y;
  }
  print("points", points, 3 * n);
  print("marks", marks, 10 * n);
}

int main() {
  spin(16 * 1024 + 5);
  advance(67, 0);
  advance(67, 1);
  sharpen(263);
  splitChannels(3, 72);
  splitChannels(3, 71);
}
