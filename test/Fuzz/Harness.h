// Runs each generated program without and with the attribute, on equal memory,
// and compares everything that the two runs leave behind.
//
// Only C headers are included: the standard C++ ones would cost more time than
// the programs themselves.

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f32 = float;
using f64 = double;

namespace fuzz {

template <class T>
const T &min(const T &a, const T &b) {
  return b < a ? b : a;
}
template <class T>
const T &max(const T &a, const T &b) {
  return a < b ? b : a;
}

template <class T>
struct Span {
  T *data;
  i64 size;
  T *begin() const { return data; }
  T *end() const { return data + size; }
  T &operator[](i64 index) const { return data[index]; }
};

/// Hides a value from the optimiser, so that it is known only at run time.
template <class T>
T opaque(T value) {
  volatile T hidden = value;
  return hidden;
}

template <class T>
struct List {
  T *items = nullptr;
  i64 size = 0, capacity = 0;

  void push(const T &item) {
    if (size == capacity)
      items =
          static_cast<T *>(realloc(items, (capacity += size + 64) * sizeof(T)));
    items[size++] = item;
  }
};

struct Observation {
  const char *name;
  i64 index;
  u64 bits;
};

struct Mapping {
  char *start;
  u64 size;
};

inline List<Observation> sequential, annotated, *trace;
inline List<Mapping> mappings;
inline u64 randomState;

/// Set by the innermost body of the sequential twin. The annotated twin must
/// then reach the device.
inline bool hasIterations;

inline u64 random() {
  randomState = randomState * 6364136223846793005 + 1442695040888963407;
  return randomState ^ randomState >> 29;
}

inline i64 between(i64 low, i64 high) {
  return low + i64((random() >> 8) % u64(high - low + 1));
}

/// Floats are small integers. Integers favour zero and the limits of the type.
template <class T>
T any() {
  if constexpr (__is_same(T, bool)) {
    return between(0, 1);
  } else if constexpr (__is_floating_point(T)) {
    return T(between(-100, 100));
  } else if constexpr (__is_class(T)) {
    return T::any();
  } else {
    const i64 kind = between(0, 7);
    if (kind == 0)
      return T((u64(1) << (8 * sizeof(T) - 1)) - u64(between(0, 1)));
    return kind < 4 ? T(between(-3, 9)) : T(random());
  }
}

/// A struct is observed member by member, as its padding may differ.
template <class T>
void observe(const char *name, T value, i64 index = -1) {
  if constexpr (__is_class(T)) {
    value.observe(name, index);
  } else {
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    trace->push({name, index, bits});
  }
}

template <class T>
void observeAll(const char *name, const T *data, i64 count) {
  for (i64 index = 0; index < count; ++index)
    observe(name, data[index], index);
}

inline u64 pageSize() { return u64(sysconf(_SC_PAGESIZE)); }

/// The array touches an inaccessible page: mostly at its end, else at its
/// start.
template <class T>
T *allocate(i64 count) {
  const u64 page = pageSize(), bytes = u64(count) * sizeof(T);
  const u64 usable = (bytes + page - 1) / page * page;
  void *mapped = mmap(nullptr, usable + 2 * page, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    perror("error: mmap");
    exit(2);
  }
  char *start = static_cast<char *>(mapped) + page;
  mprotect(start, usable, PROT_READ | PROT_WRITE);
  mappings.push({start - page, usable + 2 * page});
  return reinterpret_cast<T *>(between(0, 3) ? start + usable - bytes : start);
}

/// Makes an array read-only.
template <class T>
const T *freeze(const T *data, i64 count) {
  const u64 start = u64(data) / pageSize() * pageSize();
  if (count)
    mprotect(reinterpret_cast<void *>(start), u64(data + count) - start,
             PROT_READ);
  return data;
}

template <class T>
T *fill(T *data, i64 count) {
  for (i64 index = 0; index < count; ++index)
    data[index] = any<T>();
  return data;
}

template <class T>
T *array(i64 count) {
  return fill(allocate<T>(count), count);
}

template <class T>
T *arrayBetween(i64 count, i64 low, i64 high) {
  T *data = allocate<T>(count);
  for (i64 index = 0; index < count; ++index)
    data[index] = T(between(low, high));
  return data;
}

template <class T>
T *permutation(i64 count) {
  T *data = allocate<T>(count);
  for (i64 index = 0; index < count; ++index) {
    const i64 other = between(0, index);
    data[index] = data[other];
    data[other] = T(index);
  }
  return data;
}

/// Each row is an allocation of its own, `growth` longer than the one before.
template <class T>
T **table(i64 rows, i64 columns, i64 growth) {
  T **data = allocate<T *>(rows);
  for (i64 row = 0; row < rows; ++row)
    data[row] = array<T>(columns + row * growth);
  return data;
}

template <class T>
void observeTable(const char *name, T *const *data, i64 rows, i64 columns) {
  for (i64 index = 0; index < rows * columns; ++index)
    observe(name, data[index / columns][index % columns], index);
}

struct Case {
  u64 seed;
  void (*run)(bool isAnnotated);
};

inline void runTwin(const Case &program, bool isAnnotated) {
  trace = isAnnotated ? &annotated : &sequential;
  trace->size = 0;
  randomState = program.seed;
  program.run(isAnnotated);
  for (; mappings.size; --mappings.size) {
    const Mapping &last = mappings.items[mappings.size - 1];
    munmap(last.start, last.size);
  }
}

/// Reports on stderr, where the runtime's launch lines are, to keep the order.
inline bool check(const Case &program) {
  fprintf(stderr, "seed %lu: begin\n", program.seed);
  hasIterations = false;
  runTwin(program, false);
  runTwin(program, true);
  for (i64 at = 0; at < sequential.size; ++at) {
    const Observation &want = sequential.items[at], &got = annotated.items[at];
    if (want.bits == got.bits)
      continue;
    fprintf(stderr, "seed %lu: mismatch: %s", program.seed, want.name);
    if (want.index >= 0)
      fprintf(stderr, "[%ld]", want.index);
    fprintf(stderr, " is %#lx, expected %#lx\n", got.bits, want.bits);
    return false;
  }
  fprintf(stderr, "seed %lu: %s\n", program.seed,
          hasIterations ? "ok" : "empty");
  return true;
}

/// Checks the seeds named on the command line, or else all of them.
template <int Count>
int main(const Case (&programs)[Count], int argc, char **argv) {
  bool passed = true;
  for (const Case &program : programs) {
    bool isChosen = argc == 1;
    for (int word = 1; word < argc; ++word)
      isChosen |= strtoul(argv[word], nullptr, 10) == program.seed;
    if (isChosen)
      passed &= check(program);
  }
  return passed ? 0 : 1;
}

} // namespace fuzz
