// RUN: %check %s --modes reversed,cpu --launches 3
// RUN: %widest | FileCheck %s

#include "../Kernels/Inputs/Data.h"

// CHECK: rotate: many
[[gnu::noinline]] static void rotate(int bodies, int points) {
  int *position = numbers<int>(bodies * points * 6, -99, 99), turned[6];
  const int *matrix = numbers<int>(36, -3, 3);
  [[tornado::parallel]] for (int b = 0; b < bodies; ++b)
    for (int p = 0; p < points; ++p) {
      int *point = position + (b * points + p) * 6;
      for (int i = 0; i < 6; ++i) {
        turned[i] = 0;
        for (int j = 0; j < 6; ++j)
          turned[i] += matrix[i * 6 + j] * point[j];
      }
      for (int i = 0; i < 6; ++i)
        point[i] = turned[i];
    }
  print("rotate", position, bodies * points * 6);
}

// CHECK: reverse: many
[[gnu::noinline]] static void reverse(int books, int lines, int length) {
  int *text = numbers<int>(books * lines * length, 1, 99),
      *copy = numbers<int>(length, 1, 9);
  [[tornado::parallel]] for (int b = 0; b < books; ++b)
    for (int l = 0; l < lines; ++l) {
      for (int i = 0; i < length; ++i)
        copy[i] = text[(b * lines + l) * length + i];
      for (int i = 0; i < length; ++i)
        text[(b * lines + l) * length + i] = copy[length - 1 - i];
    }
  print("reverse", text, books * lines * length);
  print("last line", copy, length);
}

/// Only the middle phase is parallel.
// CHECK: encipher: many
[[gnu::noinline]] static void encipher(int messages, int keys, int length) {
  unsigned *key = numbers<unsigned>(messages * keys, 1, 99),
           *text = numbers<unsigned>(messages * length, 0, 999);
  [[tornado::parallel]] for (int m = 0; m < messages; ++m) {
    for (int k = 1; k < keys; ++k)
      key[m * keys + k] ^= key[m * keys + k - 1] * 5;
    for (int i = 0; i < length; ++i)
      text[m * length + i] += key[m * keys + i % keys];
    text[m * length] ^= text[m * length + length - 1];
  }
  print("encipher", text, messages * length);
}

int main() {
  volatile int zero = 0;
  rotate(2 + zero, 10007 + zero);
  reverse(2 + zero, 5003 + zero, 11 + zero);
  encipher(3 + zero, 13 + zero, 50021 + zero);
}
