// All groups add their tables to the same few elements at about the same time.
// With exchanges, a histogram takes fifteen times as long.
// RUN: tornado-cc -std=c2x -O2 --emit=ptx %s \
// RUN:   | FileCheck %s --implicit-check-not=.cas.
// CHECK: .entry count_line{{[0-9]+}}_table
// CHECK: {{atom|red}}{{.*}}.shared.add
// CHECK: {{atom|red}}{{.*}}.global.add

void count(unsigned *bins, const unsigned char *pixels, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    ++bins[pixels[i]];
}
