// What stubs use of OpenCL C's vocabulary, so that one printer writes both.

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

extern "C" [[gnu::visibility("hidden")]] void *__dso_handle;
extern "C" {
[[gnu::weak]] thread_local unsigned tornado_watched;
extern void *stdout, *stderr;
int printTo(void *stream, const char *format, ...) __asm__("fprintf");
}

namespace {
inline int as_int(float x) { return __builtin_bit_cast(int, x); }
inline long as_long(double x) { return __builtin_bit_cast(long, x); }
inline float as_float(int x) { return __builtin_bit_cast(float, x); }
inline double as_double(long x) { return __builtin_bit_cast(double, x); }
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T fmin(T a, T b) { return b < a || a != a ? b : a; }
template <class T> T fmax(T a, T b) { return a < b || a != a ? b : a; }
template <class T> int popcount(T x) { return __builtin_popcountg(x); }
template <class T> int clz(T x) { return __builtin_clzg(x, int(8 * sizeof x)); }
inline float half_to_float(short h) { return __builtin_bit_cast(_Float16, h); }
inline short half_from_double(double x) {
  return __builtin_bit_cast(short, _Float16(x));
}
inline short half_from_float(float x) { return half_from_double(x); }

// OpenCL lets a function be off by 16 units in the last place, but not leave
// the range of a sine.
template <class T> T nudge(T x, unsigned way) {
  const T step = (x < 0 ? -x : x) * (sizeof x == 4 ? 0x1p-18f : 0x1p-47);
  if (!(way & 3) || step - step != 0)
    return x;
  const T moved = way & 1 ? x + step : x - step;
  return x < -1 || x > 1 ? moved : max<T>(-1, min<T>(moved, 1));
}

template <class T> T read_at(long address) {
  T value;
  __builtin_memcpy(&value, (const void *)address, sizeof value);
  return value;
}

template <class T> void write_at(long address, T value) {
  __builtin_memcpy((void *)address, &value, sizeof value);
}

inline bool is_known_host(ulong address) {
  using namespace tornado::abi;
  const ulong block = address >> blockShift;
  return tornado_host_blocks[block % knownBlocks] == block;
}

inline bool is_on_device(long address) {
  return __builtin_expect(!is_known_host(address), 0) &&
         tornado_is_on_device(address);
}

inline bool is_readable(long address, long size) {
  return tornado_readable(address, size) || is_on_device(address);
}

template <class T> T read_device(const tornado::abi::Loop *loop, long address) {
  const ulong bits = tornado_device_load(loop, address, sizeof(T));
  return read_at<T>((long)&bits);
}

template <class T>
void write_device(const tornado::abi::Loop *loop, long address, T value) {
  ulong bits = 0;
  write_at((long)&bits, value);
  tornado_device_store(loop, address, sizeof value, bits);
}

template <class T, unsigned slot> T read_relayed(long token, T identity) {
  if (!token)
    return identity;
  const ulong bits = tornado_fetch_relayed(token, slot);
  return read_at<T>((long)&bits);
}

// A variable that the loop did not change may lie in read-only memory.
template <class T>
void write_result(long address, T value, const char *name, bool isFloat) {
  tornado_note_store(name, address, sizeof value, isFloat);
  if (__builtin_memcmp((const void *)address, &value, sizeof value))
    write_at(address, value);
}

struct Block {
  const long address;
  explicit Block(long size) : address((long)__builtin_malloc(size)) {}
  ~Block() { __builtin_free((void *)address); }
};

struct Extent {
  long begin, end;
};

// See tornado.rehearse. It also gives up after far more accesses than would
// suit one thread of a device.
class Rehearsal {
public:
  explicit Rehearsal(long limit)
      : limit(limit), written((char *)__builtin_calloc(halo + limit, 1)) {}
  ~Rehearsal() { __builtin_free(written); }

  bool touch(long offset, long width, bool writes) {
    if (!written || offset < -halo || offset > limit - width || --budget < 0)
      return fail();
    for (long byte = offset; byte < offset + width; ++byte)
      if (!(written[halo + byte] |= writes))
        return fail();
    extent = extent.begin == extent.end ? Extent{offset, offset + width}
                                        : Extent{min(extent.begin, offset),
                                                 max(extent.end, offset + width)};
    return true;
  }

  Extent extent = {};

private:
  // A pointer may lie some way into its array.
  static constexpr long halo = 64 << 10;

  bool fail() {
    extent = {1, 0};
    return false;
  }

  const long limit;
  char *const written;
  long budget = 1L << 26;
};

template <int count, class Body>
Extent rehearse(long limit, const long (&inputs)[count], Body body) {
  static thread_local struct {
    bool isKnown;
    long inputs[count];
    Extent extent;
  } last;
  if (!last.isKnown || __builtin_memcmp(last.inputs, inputs, sizeof inputs)) {
    Rehearsal rehearsal(limit);
    body(rehearsal);
    __builtin_memcpy(last.inputs, inputs, sizeof inputs);
    last.extent = rehearsal.extent;
    last.isKnown = true;
  }
  return last.extent;
}

inline void write_extent(long *extent, long offset) {
  extent[0] = min(extent[0], offset);
  extent[1] = max(extent[1], offset);
}
} // namespace
