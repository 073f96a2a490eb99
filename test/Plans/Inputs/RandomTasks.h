// The tasks of random plans. Each exists twice from one source: with
// `Parallel` true its loops are annotated, and with it false they are the model.

#ifndef TORNADO_TEST_PLANS_INPUTS_RANDOMTASKS_H
#define TORNADO_TEST_PLANS_INPUTS_RANDOMTASKS_H

#include <atomic>
#include <cstdint>
#include <vector>

using Words = std::vector<std::uint32_t>;

#define LOOP(...)                                                              \
  do {                                                                         \
    if constexpr (Parallel) {                                                  \
      [[tornado::parallel]] __VA_ARGS__                                        \
    } else {                                                                   \
      __VA_ARGS__                                                              \
    }                                                                          \
  } while (false)

/// `out` and `in` differ, and have at least 40 elements each. Some tasks add to
/// `live`, and all depend on it.
template <bool Parallel>
struct Tasks {
  using Size = std::size_t;
  using Word = std::uint32_t;

  static Size common(const Words &a, const Words &b) {
    return a.size() < b.size() ? a.size() : b.size();
  }

  static void map(Words &out, const Words &in, Word &live) {
    const Size n = common(out, in);
    LOOP(for (Size i = 0; i < n; ++i) out[i] = in[i] * 3 + live + Word(i););
  }

  static void update(Words &out, const Words &in, Word &live) {
    const Size n = common(out, in);
    LOOP(for (Size i = 5; i < n; ++i) out[i] += in[n - 1 - i] ^ live;);
  }

  static void halo(Words &out, const Words &in, Word &live) {
    const Size n = common(out, in);
    LOOP(for (Size i = 0; i < n; ++i) out[i] =
             (i > 1 ? in[i - 2] : live) + (i + 3 < n ? in[i + 3] : 7););
  }

  static void sparse(Words &out, const Words &in, Word &live) {
    const Size n = common(out, in) / 2;
    LOOP(for (Size i = 0; i < n; ++i) if (in[i] % 3 == 0) out[2 * i + 1] =
             in[i] - live;);
  }

  static void rows(Words &out, const Words &in, Word &live) {
    const Size n = common(out, in) / 13;
    LOOP(for (Size r = 1; r < n; ++r)
             LOOP(for (Size c = 0; c < 12; ++c) out[r * 13 + c] =
                      in[r * 13 + c + 1] + in[(r - 1) * 13 + c] * live;););
  }

  static void transpose(Words &out, const Words &in, Word &live) {
    const Size n = common(out, in) / 7;
    LOOP(for (Size r = 0; r < n; ++r)
             LOOP(for (Size c = 0; c < 7; ++c) out[c * n + r] =
                      in[r * 7 + c] + live;););
  }

  static void gather(Words &out, const Words &in, Word &live) {
    const Size n = in.size();
    LOOP(for (Size i = 0; i < out.size(); ++i) out[i] = in[out[i] % n] + live;);
  }

  static void histogram(Words &out, const Words &in, Word &live) {
    LOOP(for (Size i = 0; i < in.size(); ++i) out[in[i] % 37] += live | 1;);
  }

  static void sum(Words & /*out*/, const Words &in, Word &live) {
    Word total = 0, best = 0;
    Size at = 0;
    LOOP(for (Size i = 0; i < in.size(); ++i) {
      total += in[i];
      if (in[i] % 16 > best) {
        best = in[i] % 16;
        at = i;
      }
    });
    live += total + Word(at);
  }

  static void temporary(Words &out, const Words &in, Word &live) {
    Words between(in.size());
    map(between, in, live);
    update(out, between, live);
  }

  static void broadcast(Words &out, const Words &in, Word &live) {
    LOOP(for (Size i = 0; i < out.size(); ++i) out[i] += in[11] + live;);
    LOOP(for (Size i = 0; i < in.size(); ++i) out[2] += in[i];);
  }

  static void pointers(Words &out, const Words &in, Word &live) {
    const Size half = common(out, in) / 2;
    const std::vector<Word *> halves{out.data() + half, out.data()};
    LOOP(for (Size i = 0; i < 2 * half; ++i) halves[i % 2][i / 2] ^=
         in[i] + live;);
  }

  // The rest have host code that touches the arrays.

  static void element(Words &out, const Words &in, Word &live) {
    out[live % out.size()] += in[live / 7 % in.size()];
  }

  static void scan(Words &out, const Words &in, Word &live) {
    map(out, in, live);
    for (Size i = 1; i < out.size() / 2; ++i)
      out[i] += out[i - 1];
  }

  /// An atomic stands for code that the compiler cannot see.
  static void unknown(Words &out, const Words &in, Word &live) {
    static std::atomic<int> calls;
    ++calls;
    out[3] += in[4] + live;
  }

  static constexpr int firstHostTask = 12, unknownTask = 14;
  static constexpr void (*all[])(Words &, const Words &, Word &) = {
      map,       update,   halo,      sparse, rows,
      transpose, gather,   histogram, sum,    temporary,
      broadcast, pointers, element,   scan,   unknown};
};

#endif // TORNADO_TEST_PLANS_INPUTS_RANDOMTASKS_H
