// What a nest needs beyond the arrays of Shapes.h.

#include <assert.h>

namespace fuzz {

template <class T>
struct View {
  T *data;
  i64 pitch;
  T &operator()(i64 row, i64 column) const {
    return data[row * pitch + column];
  }
};

template <class T>
T &cell(T *data, i64 pitch, i64 row, i64 column) {
  return data[row * pitch + column];
}

template <class T>
T times(T a, T b) {
  return a * b;
}

template <class T>
void addTo(T &sum, T term) {
  sum += term;
}

/// The rows of a block, in any order.
template <class T>
T **rowsOf(T *data, i64 rows, i64 pitch) {
  const i64 *order = permutation<i64>(rows);
  T **table = allocate<T *>(rows);
  for (i64 row = 0; row < rows; ++row)
    table[row] = data + order[row] * pitch;
  return table;
}

/// Returns false for a call with more work than an interpreter should get.
inline bool announce(const char *title, i64 work, bool isAnnotated) {
  if (Call::isSkipped(work))
    return false;
  if (isAnnotated)
    fprintf(stderr, "call %s\n", title);
  return true;
}

} // namespace fuzz
