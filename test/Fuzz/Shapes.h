// The arrays of one call of a shape. All that may be written are observed.

namespace fuzz {

/// Floats stay so small that their sums are exact in any order.
template <class T>
T element() {
  if constexpr (__is_floating_point(T))
    return T(between(-4, 4));
  else
    return any<T>();
}

template <class T>
struct Pair {
  T value;
  i32 at;
  static Pair any() { return {element<T>(), fuzz::any<i32>()}; }
  void observe(const char *name, i64 index) const {
    fuzz::observe(name, value, index);
    fuzz::observe(name, at, index);
  }
};

class Call {
public:
  Call(i64 n, i64 m, i64 k, bool isAligned)
      : n(n), m(m), k(k), isAligned(isAligned) {
    hasIterations = true;
  }

  /// Oclgrind interprets kernels, so it gets only the calls with little work.
  static bool isSkipped(i64 work) {
    const char *limit = getenv("FUZZ_MAX_WORK");
    return limit && work > atol(limit);
  }

  template <class T>
  T *data(const char *name, i64 count) {
    return make<T>(name, count, element<T>);
  }

  /// The extremes are zeros of either sign, or are tied.
  template <class T>
  T *ties(const char *name, i64 count) {
    const T sign = between(0, 1) ? T(1) : T(-1);
    return make<T>(name, count, [&] {
      return between(0, 3) ? T(sign * T(between(1, 3)))
                           : T(T(0) * T(between(-1, 1)));
    });
  }

  template <class T>
  T *keys(const char *name, i64 count, i64 limit) {
    const bool isSkewed = between(0, 2) == 0;
    return make<T>(name, count, [&] {
      return T(isSkewed && between(0, 7) ? limit - 1 : between(0, limit - 1));
    });
  }

  /// The starts of `count - 1` rows, of which some are empty.
  template <class T>
  T *starts(const char *name, i64 count, i64 longest) {
    i64 at = 0;
    return make<T>(name, count, [&] {
      return T(at += between(0, 4) ? between(0, longest) : 0);
    });
  }

  ~Call() {
    for (i64 at = 0; at < used; ++at)
      arrays[at].observe(arrays[at]);
  }

private:
  struct Array {
    const char *name;
    const void *start;
    i64 count;
    void (*observe)(const Array &);
  };

  /// The padding is observed too, to catch a tile that overruns.
  template <class T, class Next>
  T *make(const char *name, i64 count, Next next) {
    const i64 skip = isAligned ? 0 : between(0, 3);
    const i64 total = isAligned ? (count + 64) / 64 * 64 : count + skip;
    T *start = fill(allocate<T>(total), total);
    for (i64 index = 0; index < count; ++index)
      start[skip + index] = next();
    static char labels[512][64];
    static u64 labelled;
    char *label = labels[labelled++ % 512];
    snprintf(label, sizeof *labels, "(n=%ld m=%ld k=%ld) (%s - %ld)", n, m, k,
             name, skip);
    arrays[used++] = {label, start, total, [](const Array &array) {
                        observeAll(array.name,
                                   static_cast<const T *>(array.start),
                                   array.count);
                      }};
    return start + skip;
  }

  i64 n, m, k, used = 0;
  bool isAligned;
  Array arrays[16];
};

} // namespace fuzz
