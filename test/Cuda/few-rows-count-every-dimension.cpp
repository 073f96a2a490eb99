// Four rows share each key for one token, and 256 do for 64 tokens.
// RUN: %build && env TORNADO_THREAD_INFO=1 CUDA_DOUBLE_GPUS=hopper %t 2>&1 \
// RUN:   | FileCheck %s
// CHECK: Task info: match_{{.*}}_team_tiles
// CHECK: Task info: match_{{.*}}_tensor

#include "Inputs/Program.h"

[[gnu::noinline]] static void match(int tokens, int group, int keys,
                                    int width) {
  const std::vector<_Float16> query(std::size_t(tokens) * group * width, 2),
      key(std::size_t(keys) * width, 3);
  std::vector<float> scores(std::size_t(tokens) * group * keys);
  [[tornado::parallel]] for (int t = 0; t < tokens; ++t)
    for (int member = 0; member < group; ++member)
      for (int past = 0; past < keys; ++past) {
        const int row = t * group + member;
        float sum = 0;
        for (int i = 0; i < width; ++i)
          sum += float{query[row * width + i]} * float{key[past * width + i]};
        scores[row * keys + past] = sum;
      }
  EXPECT(scores == std::vector(scores.size(), 6.0F * float(width)));
}

int main(int count, char **) {
  match(count, 4 * count, 256 * count, 128 * count);
  match(64 * count, 4 * count, 256 * count, 128 * count);
}
